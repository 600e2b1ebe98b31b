#include "daemon/remote/dial.h"

#include <errno.h>
#include <string.h>

const char *connection_failure(const redisContext *context)
{
    return context->err == REDIS_ERR_IO && errno == EAGAIN ? "it does not answer" : context->errstr;
}

/* A `refusal` stands in for the server's words, which after AUTH may repeat the password. */
static bool accepted(redisContext *context, redisReply *reply, const char *refusal,
                     struct error *error)
{
    bool good = reply && reply->type != REDIS_REPLY_ERROR;
    if (!good)
        error_set(error, ERROR_SYSTEM, "%s",
                  !reply    ? connection_failure(context)
                  : refusal ? refusal
                            : reply->str);
    freeReplyObject(reply);
    return good;
}

static bool read_password(const char *path, char password[URL_PART_SIZE], struct error *error)
{
    static const char mark[] = "\xef\xbb\xbf";
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(error, ERROR_SYSTEM, "%s: %m", path);
    char line[URL_PART_SIZE] = "";
    const char *start = fgets(line, sizeof line, file) ? line : "";
    fclose(file);
    start += strncmp(start, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
    snprintf(password, URL_PART_SIZE, "%.*s", (int)strcspn(start, "\r\n"), start);
    return *password || error_set(error, ERROR_INPUT, "%s holds no password", path);
}

static bool sign_in(redisContext *context, const struct remote_address *address, const char *file,
                    struct error *error)
{
    char password[URL_PART_SIZE];
    memcpy(password, address->password, sizeof password);
    if (*file && !read_password(file, password, error))
        return false;
    if (*password &&
        !accepted(context,
                  *address->user ? redisCommand(context, "AUTH %s %s", address->user, password)
                                 : redisCommand(context, "AUTH %s", password),
                  "it refuses the password", error))
        return false;
    return accepted(context,
                    address->database ? redisCommand(context, "SELECT %d", address->database)
                                      : redisCommand(context, "PING"),
                    NULL, error);
}

static struct timeval timeval_of(uint64_t ms)
{
    return (struct timeval){(time_t)(ms / 1000), (suseconds_t)(ms % 1000 * 1000)};
}

redisContext *remote_dial(const struct remote_address *address,
                          const struct remote_settings *settings, struct error *error)
{
    struct timeval patience = timeval_of(settings->connect_timeout_ms);
    redisContext *context = address->port
                                ? redisConnectWithTimeout(address->host, address->port, patience)
                                : redisConnectUnixWithTimeout(address->host, patience);
    if (!context)
        error_no_memory(error);
    else if (context->err || redisSetTimeout(context, timeval_of(settings->timeout_ms)) != REDIS_OK)
        error_set(error, ERROR_SYSTEM, "%s", context->errstr);
    else if (sign_in(context, address, settings->password_file, error))
        return context;
    redisFree(context);
    return NULL;
}

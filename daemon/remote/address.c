#include "daemon/remote/address.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

#include "common/base/util.h"

enum { REDIS_PORT = 6379, MAX_PORT = 65535, MAX_DATABASE = 1 << 20 };

static const char *after(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* Undoes %XX. A '%' that starts no such escape stands for itself. */
static void copy_part(char part[PATH_MAX], const char *start, const char *end)
{
    for (const char *c = start; c < end; c++) {
        bool escape = *c == '%' && end - c > 2 && isxdigit((unsigned char)c[1]) &&
                      isxdigit((unsigned char)c[2]);
        *part++ = (char)(escape ? strtol((char[]){c[1], c[2], '\0'}, NULL, 16) : *c);
        c += escape ? 2 : 0;
    }
    *part = '\0';
}

/* Returns what follows the number, or NULL. */
static const char *read_number(const char *text, long most, int *number)
{
    char *end;
    long value = strtol(text, &end, 10);
    *number = (int)value;
    return isdigit((unsigned char)*text) && value <= most ? end : NULL;
}

/* Without a colon it is all password, so that a password is never taken for a name and shown. */
static const char *read_credentials(const char *text, struct remote_address *address)
{
    const char *at = *text == '/' ? NULL : strrchr(text, '@');
    if (!at)
        return text;
    const char *colon = memchr(text, ':', (size_t)(at - text));
    copy_part(address->user, text, colon ? colon : text);
    copy_part(address->password, colon ? colon + 1 : text, at);
    return at + 1;
}

/* Where a path may follow, "a/b@c" could be a password or a path. */
static bool credentials_are_clear(const char *text)
{
    return !strchr(strchrnul(text, '/'), '@');
}

static bool read_socket(const char *text, struct remote_address *address)
{
    text = read_credentials(text, address);
    const char *rest = strchrnul(text, '?'), *database = after(rest, "?db=");
    copy_part(address->path, text, rest);
    if (*text != '/' || strlen(address->path) >= sizeof((struct sockaddr_un){0}.sun_path))
        return false;
    if (database)
        rest = read_number(database, MAX_DATABASE, &address->database);
    snprintf(address->shown, sizeof address->shown, "unix://%s?db=%d", address->path,
             address->database);
    return rest && !*rest;
}

static bool read_redis(const char *url, struct remote_address *address)
{
    const char *text = read_credentials(url, address);
    if (*text == '/')
        return !address->tls && read_socket(url, address);
    const char *rest = text + strcspn(text, *text == '[' ? "]" : ":/? ");
    if (*text == '[' && *rest++ != ']')
        return false;
    copy_part(address->host, text, rest);
    address->port = REDIS_PORT;
    if (*rest == ':')
        rest = read_number(rest + 1, MAX_PORT, &address->port);
    if (rest && *rest == '/')
        rest = rest[1] ? read_number(rest + 1, MAX_DATABASE, &address->database) : rest + 1;
    snprintf(address->shown, sizeof address->shown, "redis%s://%s:%d/%d", address->tls ? "s" : "",
             address->host, address->port, address->database);
    bool only_a_host = *address->host && !strpbrk(address->host, "/?#@");
    return rest && !*rest && only_a_host && address->port;
}

/* The path as it stands after the host, with one '/' at its end and none at its start. */
static void copy_path(const char *text, struct remote_address *address)
{
    text += strspn(text, "/");
    size_t length = strlen(text);
    while (length && text[length - 1] == '/')
        length--;
    snprintf(address->path, sizeof address->path, "%.*s%s", (int)length, text, length ? "/" : "");
}

static bool libcurl_accepts(const char *url)
{
    CURLU *parsed = curl_url();
    bool accepted = parsed && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;
    curl_url_cleanup(parsed);
    return accepted;
}

static bool read_http(const char *text, struct remote_address *address)
{
    if (!credentials_are_clear(text))
        return false;
    text = read_credentials(text, address);
    const char *scheme = address->tls ? "https" : "http", *path = strchrnul(text, '/');
    snprintf(address->host, sizeof address->host, "%s://%.*s", scheme, (int)(path - text), text);
    copy_path(path, address);
    snprintf(address->shown, sizeof address->shown, "%s://%s", scheme, text);
    return path > text && !strpbrk(text, "?#") && libcurl_accepts(address->shown);
}

/* libcurl would resolve "." and "..", and so reach another bucket. */
static bool has_dot_segment(const char *path)
{
    for (size_t length; *path; path += length + strspn(path + length, "/")) {
        length = strcspn(path, "/");
        if (length <= 2 && strspn(path, ".") == length)
            return true;
    }
    return false;
}

static bool read_s3(const char *text, struct remote_address *address)
{
    if (!credentials_are_clear(text))
        return false;
    text = read_credentials(text, address);
    const char *path = text + strspn(text, NAME_CHARACTERS);
    copy_part(address->host, text, path);
    copy_path(path, address);
    snprintf(address->shown, sizeof address->shown, "s3://%s", text);
    return path > text && (!*path || *path == '/') && !strchr(path, '?') && !has_dot_segment(text);
}

static bool read_folder(const char *text, struct remote_address *address)
{
    if (after(text, "localhost/"))
        text = strchr(text, '/');
    copy_part(address->path, text, strchr(text, '\0'));
    snprintf(address->shown, sizeof address->shown, "file://%s", address->path);
    return *text == '/';
}

#define SIGN_IN "://[[USER]:PASSWORD@]HOST[:PORT]"
#define ESCAPES ", with no query, and with %2F for '/' in a password and %40 for '@' in a path"

static const struct scheme {
    const char *start;
    enum remote_kind kind;
    bool tls;
    bool (*read)(const char *rest, struct remote_address *address);
    const char *form;
} schemes[] = {
    {"redis://", KIND_REDIS, false, read_redis, "redis" SIGN_IN "[/DB]"},
    {"rediss://", KIND_REDIS, true, read_redis, "rediss" SIGN_IN "[/DB]"},
    {"valkey://", KIND_REDIS, false, read_redis, "valkey" SIGN_IN "[/DB]"},
    {"valkeys://", KIND_REDIS, true, read_redis, "valkeys" SIGN_IN "[/DB]"},
    {"unix://", KIND_REDIS, false, read_socket, "unix:///PATH[?db=DB], short enough for a socket"},
    {"http://", KIND_HTTP, false, read_http, "http" SIGN_IN "[/PATH]" ESCAPES},
    {"https://", KIND_HTTP, true, read_http, "https" SIGN_IN "[/PATH]" ESCAPES},
    {"s3://", KIND_S3, true, read_s3, "s3://[KEY:SECRET@]BUCKET[/PATH], with no '..'" ESCAPES},
    {"file://", KIND_FOLDER, false, read_folder, "file:///PATH, with three slashes"},
};

void copy_trimmed(char *copy, size_t size, const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    snprintf(copy, size, "%.*s", (int)length, text);
}

bool remote_address_parse(const char *given, struct remote_address *address, struct error *error)
{
    *address = (struct remote_address){.kind = KIND_REDIS};
    if (strlen(given) >= PATH_MAX)
        return error_set(error, ERROR_LIMIT, "longer than %d characters", PATH_MAX - 1);
    char url[PATH_MAX];
    copy_trimmed(url, sizeof url, given);
    if (*url == '/' && read_socket(url, address))
        return true;
    for (const struct scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++) {
        const char *rest = after(url, scheme->start);
        if (!rest)
            continue;
        address->kind = scheme->kind;
        address->tls = scheme->tls;
        return scheme->read(rest, address) ||
               error_set(error, ERROR_INPUT, "expected %s", scheme->form);
    }
    return error_set(error, ERROR_INPUT,
                     "expected redis://, rediss://, unix://, http://, https://, s3:// or file://");
}

bool remote_check_url(const char *url, struct error *error)
{
    struct remote_address address;
    return remote_address_parse(url, &address, error);
}

/* No character may be special in a pattern or a path, or reach into another prefix's entries. */
bool remote_check_prefix(const char *prefix, struct error *error)
{
    size_t length = strspn(prefix, NAME_CHARACTERS);
    return (!prefix[length] && length <= MAX_NAME_LENGTH) ||
           error_set(error, ERROR_INPUT, "expected at most %d letters, digits, '_', '.' and '-'",
                     MAX_NAME_LENGTH);
}

#include "daemon/remote/password.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* The path is not shown: it may be the password itself, put in the wrong variable. */
static bool refuse(struct remote_answer *failure, const char *cause)
{
    return answer_fail(failure, REMOTE_FAILED,
                       "put the password on the first line of a UTF-8 file of at most 16 KiB, "
                       "which the daemon's user can read",
                       "remote-password-file: %s", cause);
}

static bool read_start(const char *path, struct password *start, struct remote_answer *failure)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return refuse(failure, strerror(errno));
    size_t size = fread(start->text, 1, sizeof start->text - 1, file);
    int fault = ferror(file) ? errno : 0;
    fclose(file);
    start->text[size] = '\0';
    if (fault)
        return refuse(failure, strerror(fault));
    size_t line = strcspn(start->text, "\r\n");
    return line == size || start->text[line] ||
           refuse(failure, "it has a zero byte, as UTF-16 does");
}

static bool read_first_line(const char *path, struct password *password,
                            struct remote_answer *failure)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *text = password->text;
    if (!read_start(path, password, failure))
        return false;
    text[strcspn(text, "\r\n")] = '\0';
    size_t mark = strlen(byte_order_mark);
    if (strncmp(text, byte_order_mark, mark) == 0)
        memmove(text, text + mark, strlen(text + mark) + 1);
    if (strlen(text) > MAX_PASSWORD_LENGTH)
        return refuse(failure, "its first line is too long");
    return *text || refuse(failure, "its first line is empty");
}

bool password_read(const struct remote_link *link, struct password *password,
                   struct remote_answer *failure)
{
    if (*link->settings->password_file)
        return read_first_line(link->settings->password_file, password, failure);
    snprintf(password->text, sizeof password->text, "%s", link->address->password);
    return true;
}

struct password password_trimmed(const char *text)
{
    struct password trimmed;
    copy_trimmed(trimmed.text, sizeof trimmed.text, text);
    return trimmed;
}

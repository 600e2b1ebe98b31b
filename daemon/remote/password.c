#include "daemon/remote/password.h"

#include <stdio.h>
#include <string.h>

static const char cure[] = "put the password on the first line of remote-password-file, where "
                           "the daemon's user can read it";

static bool read_first_line(const char *path, struct password *password,
                            struct remote_answer *failure)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *text = password->text;
    FILE *file = fopen(path, "re");
    if (!file)
        return answer_fail(failure, REMOTE_FAILED, cure, "%s: %m", path);
    if (!fgets(text, sizeof password->text, file))
        *text = '\0';
    fclose(file);
    text[strcspn(text, "\r\n")] = '\0';
    size_t mark = strlen(byte_order_mark);
    if (strncmp(text, byte_order_mark, mark) == 0)
        memmove(text, text + mark, strlen(text + mark) + 1);
    if (strlen(text) > MAX_PASSWORD_LENGTH)
        return answer_fail(failure, REMOTE_FAILED, cure, "the password in %s is over %d bytes",
                           path, MAX_PASSWORD_LENGTH);
    return *text || answer_fail(failure, REMOTE_FAILED, cure, "%s holds no password", path);
}

bool password_read(const struct remote_link *link, struct password *password,
                   struct remote_answer *failure)
{
    if (*link->settings->password_file)
        return read_first_line(link->settings->password_file, password, failure);
    snprintf(password->text, sizeof password->text, "%s", link->address->password);
    return true;
}

#include "daemon/remote/file_name.h"

#include <stdio.h>
#include <string.h>

struct file_name file_name_of(const struct remote_link *link, const char *name)
{
    struct file_name file;
    snprintf(file.text, sizeof file.text, "%.*s~%s", MAX_NAME_LENGTH, link->settings->prefix, name);
    for (char *colon = file.text; (colon = strchr(colon, ':'));)
        *colon = '-';
    return file;
}

/* An editor's backup, such as "xsched~", is not ours. */
void file_name_list(const struct remote_link *link, const char *text, size_t length,
                    struct remote_answer *answer)
{
    struct file_name start = file_name_of(link, "");
    size_t skip = strlen(start.text);
    if (length > skip && length <= NAME_MAX && memcmp(text, start.text, skip) == 0 &&
        strspn(text + skip, NAME_CHARACTERS) == length - skip)
        answer_append_name(answer, text + skip, length - skip);
}

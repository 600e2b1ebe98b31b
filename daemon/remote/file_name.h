/*
 * An entry as a file or an object: PREFIX~NAME, with '-' for each ':'. All lie in one folder, as
 * not every web server makes folders. No prefix holds a '~', so none is the start of another's.
 */
#ifndef XSCHED_DAEMON_REMOTE_FILE_NAME_H
#define XSCHED_DAEMON_REMOTE_FILE_NAME_H

#include "daemon/remote/backend.h"

struct file_name {
    char text[NAME_MAX + 1];
};

struct file_name file_name_of(const struct remote_link *link, const char *name);

/* If these `length` bytes are the file name of an entry, adds that to an answer to VERB_LIST. */
void file_name_list(const struct remote_link *link, const char *text, size_t length,
                    struct remote_answer *answer);

#endif

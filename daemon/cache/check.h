/* A damaged page or a cut file kills the process that maps it, so a child tries the file first. */
#ifndef XSCHED_DAEMON_CACHE_CHECK_H
#define XSCHED_DAEMON_CACHE_CHECK_H

#include <stdbool.h>

/*
 * Has the child read all of the folder's database and then, with `to_write`, commit to it. Returns
 * a code of database.h. One that is not damage, such as ENOMEM, says only that we do not know.
 */
int check_database(const char *folder, bool to_write);

#endif

/* The config file's syntax. A client reads the file too, to learn where its daemon listens. */
#ifndef XSCHED_PROTO_CONFIG_FILE_H
#define XSCHED_PROTO_CONFIG_FILE_H

#include "common/base/error.h"

typedef bool config_handler(void *context, const char *key, const char *value, struct error *error);

/*
 * Calls the handler for each `key = value`, and stops at the first failure, which it reports as
 * "PATH:LINE: cause". A file that does not exist is an error only if it is `required`.
 */
bool config_file_read(const char *path, bool required, config_handler *handler, void *context,
                      struct error *error);

#endif

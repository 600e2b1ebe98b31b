/* Where the remote is, and what may stand in the names of its keys. */
#ifndef XSCHED_DAEMON_REMOTE_ADDRESS_H
#define XSCHED_DAEMON_REMOTE_ADDRESS_H

#include <limits.h>
#include <stdint.h>

#include "common/base/error.h"

struct remote_settings {
    char url[PATH_MAX], prefix[PATH_MAX], password_file[PATH_MAX];
    uint64_t read_only;
    uint64_t expiry_ms, connect_timeout_ms, timeout_ms, lease_ms;
};

/* Of the key prefix, and of a label's key. */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
enum { MAX_NAME_LENGTH = 64 };

enum { URL_PART_SIZE = 512 };

struct remote_address {
    char user[URL_PART_SIZE], password[URL_PART_SIZE];
    char host[URL_PART_SIZE]; /* or the path of a Unix socket */
    int port;                 /* 0 for a Unix socket */
    int database;
    char shown[URL_PART_SIZE + 64]; /* the URL without user and password */
};

/* The error repeats no part of the URL. */
bool remote_address_parse(const char *url, struct remote_address *address, struct error *error);

bool remote_check_url(const char *url, struct error *error);
bool remote_check_prefix(const char *prefix, struct error *error);

#endif

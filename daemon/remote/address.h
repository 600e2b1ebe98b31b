/* The remote's settings, where its URL leads, and what may stand in the names of its entries. */
#ifndef XSCHED_DAEMON_REMOTE_ADDRESS_H
#define XSCHED_DAEMON_REMOTE_ADDRESS_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

struct remote_settings {
    char url[PATH_MAX], prefix[PATH_MAX];
    char password_file[PATH_MAX], ca_file[PATH_MAX], cert_file[PATH_MAX];
    uint64_t read_only;
    uint64_t expiry_ms, connect_timeout_ms, timeout_ms, lease_ms, stop_wait_ms;
};

/* Of the prefix, and of a label's key. */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
enum { MAX_NAME_LENGTH = 64 };

enum remote_kind { KIND_REDIS, KIND_HTTP, KIND_S3, KIND_FOLDER };

/* No part is longer than the URL, which is a setting. */
struct remote_address {
    enum remote_kind kind;
    bool tls;
    char user[PATH_MAX], password[PATH_MAX];

    /* Redis: a host, or nothing for a Unix socket. HTTP: scheme, host and port. S3: the bucket. */
    char host[PATH_MAX];

    /* A socket or a folder. For HTTP and S3, what leads to the entries; empty, or ends in '/'. */
    char path[PATH_MAX];

    int port, database;        /* of Redis */
    char shown[PATH_MAX + 32]; /* the URL without user and password */
};

/* Without the white space that a pasted URL or secret brings along. */
void copy_trimmed(char *copy, size_t size, const char *text);

/* The error repeats no part of the URL. */
bool remote_address_parse(const char *given, struct remote_address *address, struct error *error);

bool remote_check_url(const char *url, struct error *error);
bool remote_check_prefix(const char *prefix, struct error *error);

#endif

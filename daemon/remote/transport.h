/* What Redis and HTTP both leave to libcurl: names, connections, TLS, and their failures. */
#ifndef XSCHED_DAEMON_REMOTE_TRANSPORT_H
#define XSCHED_DAEMON_REMOTE_TRANSPORT_H

#include <curl/curl.h>

#include "daemon/remote/backend.h"

struct transport {
    CURL *curl;
    char detail[CURL_ERROR_SIZE];
};

/* The transport must stay at its address until curl_easy_cleanup(). */
bool transport_open(struct transport *transport, const struct remote_link *link, const char *url,
                    struct remote_answer *failure);

/* Returns false. */
bool transport_fail(const struct transport *transport, CURLcode code,
                    struct remote_answer *failure);

#endif

/*
 * What HTTP caches and S3 share: many requests at once through libcurl, and the meaning of a
 * status. No redirect is followed, so no secret goes anywhere but to the host that was named.
 */
#ifndef XSCHED_DAEMON_REMOTE_WEB_H
#define XSCHED_DAEMON_REMOTE_WEB_H

#include "daemon/remote/transport.h"

struct web_request {
    const struct remote_link *link;
    struct remote_attempt *attempt;
    struct transport transport;
    struct curl_slist *headers;
    curl_off_t moved;
};

struct web_dialect {
    /* Calls web_open(), and adds the credentials. On failure it fills in the answer. */
    bool (*prepare)(struct web_request *request);

    /* Improves on what web.c made of the status. `body` is text, and never NULL. */
    void (*interpret)(struct web_request *request, long status, const char *body);
};

void web_serve(struct remote_link *link, const struct web_dialect *dialect);
void web_disconnect(struct remote_link *link);

/* These leave a failure in the answer. */
bool web_open(struct web_request *request, const char *url_format, ...)
    __attribute__((format(printf, 2, 3)));
bool web_add_header(struct web_request *request, const char *start, const char *value);

#endif

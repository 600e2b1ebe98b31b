#include "daemon/remote/redis_wire.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "daemon/remote/transport.h"

enum { MAX_REPLY_SIZE = MAX_ENTRY_SIZE + (1 << 20) };

struct redis_wire {
    struct transport transport;
    struct lane *lane;
    curl_socket_t socket;
    redisReader *reader;
};

/* To libcurl it is a web server that is never sent a request. */
static bool open_socket(struct redis_wire *wire, const struct remote_link *link,
                        struct remote_answer *failure)
{
    const struct remote_address *address = link->address;
    char url[sizeof address->host + 32];
    snprintf(url, sizeof url, "%s://%s:%d", address->tls ? "https" : "http",
             *address->host ? address->host : "localhost", address->port ? address->port : 1);
    if (!transport_open(&wire->transport, link, url, failure))
        return false;
    CURL *curl = wire->transport.curl;
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_SSL_ENABLE_ALPN, 0L);
    if (!*address->host)
        curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, address->path);
    CURLcode code = curl_easy_perform(curl);
    if (code == CURLE_OK)
        code = curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &wire->socket);
    return code == CURLE_OK || transport_fail(&wire->transport, code, failure);
}

struct redis_wire *redis_connect(const struct remote_link *link, struct remote_attempt *attempt)
{
    struct redis_wire *wire = calloc(1, sizeof *wire);
    if (wire) {
        wire->lane = link->lane;
        wire->reader = redisReaderCreate();
    }
    if (!wire || !wire->reader) {
        transport_fail(&(struct transport){0}, CURLE_OUT_OF_MEMORY, &attempt->answer);
    } else if (open_socket(wire, link, &attempt->answer)) {
        lane_connected(link->lane);
        return wire;
    }
    redis_disconnect(wire);
    return NULL;
}

void redis_disconnect(struct redis_wire *wire)
{
    if (!wire)
        return;
    curl_easy_cleanup(wire->transport.curl);
    if (wire->reader)
        redisReaderFree(wire->reader);
    free(wire);
}

static CURLcode await_socket(const struct redis_wire *wire, const struct remote_attempt *attempt,
                             short event)
{
    struct pollfd watched[] = {{wire->socket, event, 0}, {lane_bell(wire->lane), POLLIN, 0}};
    eventfd_t rings;
    if (attempt->abandoned)
        return CURLE_OPERATION_TIMEDOUT;
    if (poll(watched, 2, -1) > 0 && watched[1].revents)
        eventfd_read(watched[1].fd, &rings);
    return CURLE_OK;
}

static CURLcode send_all(struct redis_wire *wire, const struct remote_attempt *attempt,
                         const char *bytes, size_t size)
{
    CURLcode code = CURLE_OK;
    for (size_t at = 0; code == CURLE_OK && at < size;) {
        size_t sent = 0;
        code = curl_easy_send(wire->transport.curl, bytes + at, size - at, &sent);
        if (code == CURLE_AGAIN)
            code = await_socket(wire, attempt, POLLOUT);
        lane_moved(wire->lane, attempt->request->size ? sent : 0);
        at += sent;
    }
    return code;
}

bool redis_send(struct redis_wire *wire, struct remote_attempt *attempt, const char *format, ...)
{
    char *command;
    va_list arguments;
    va_start(arguments, format);
    int size = redisvFormatCommand(&command, format, arguments);
    va_end(arguments);
    if (size < 0)
        return transport_fail(&wire->transport, CURLE_OUT_OF_MEMORY, &attempt->answer);
    CURLcode code = send_all(wire, attempt, command, (size_t)size);
    redisFreeCommand(command);
    return code == CURLE_OK || transport_fail(&wire->transport, code, &attempt->answer);
}

/* Adds to `total` what it has given the reader. */
static bool read_more(struct redis_wire *wire, struct remote_attempt *attempt, size_t *total)
{
    char bytes[1 << 16];
    size_t size = 0;
    CURLcode code = curl_easy_recv(wire->transport.curl, bytes, sizeof bytes, &size);
    if (code == CURLE_AGAIN)
        code = await_socket(wire, attempt, POLLIN);
    else if (code == CURLE_OK && size == 0)
        code = CURLE_GOT_NOTHING;
    else if (code == CURLE_OK && redisReaderFeed(wire->reader, bytes, size) != REDIS_OK)
        code = CURLE_OUT_OF_MEMORY;
    lane_moved(wire->lane, size);
    *total += size;
    return code == CURLE_OK || transport_fail(&wire->transport, code, &attempt->answer);
}

redisReply *redis_receive(struct redis_wire *wire, struct remote_attempt *attempt)
{
    void *reply = NULL;
    size_t total = 0;
    while (total <= MAX_REPLY_SIZE && redisReaderGetReply(wire->reader, &reply) == REDIS_OK)
        if (reply || !read_more(wire, attempt, &total))
            return reply;
    answer_fail(&attempt->answer, REMOTE_FAILED,
                "check the port in remote, and use rediss:// for a port with TLS",
                "it does not speak Redis's protocol");
    return NULL;
}

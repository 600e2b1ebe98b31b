#include "daemon/remote/web.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "daemon/remote/file_name.h"

enum { AT_ONCE = 64, BACKGROUND_AT_ONCE = 16, POLL_MS = 1000 };

static bool no_memory(struct web_request *request)
{
    return transport_fail(&request->transport, CURLE_OUT_OF_MEMORY, &request->attempt->answer);
}

bool web_open(struct web_request *request, const char *url_format, ...)
{
    char *url;
    va_list arguments;
    va_start(arguments, url_format);
    int length = vasprintf(&url, url_format, arguments);
    va_end(arguments);
    if (length < 0)
        return no_memory(request);
    bool opened =
        transport_open(&request->transport, request->link, url, &request->attempt->answer);
    free(url);
    return opened;
}

bool web_add_header(struct web_request *request, const char *start, const char *value)
{
    if (strpbrk(value, "\r\n"))
        return answer_fail(&request->attempt->answer, REMOTE_FAILED, "put it on one line",
                           "a token has a line break in it");
    char *line;
    if (asprintf(&line, "%s%s", start, value) < 0)
        return no_memory(request);
    struct curl_slist *headers = curl_slist_append(request->headers, line);
    free(line);
    if (!headers)
        return no_memory(request);
    request->headers = headers;
    return true;
}

static size_t receive_bytes(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    struct web_request *request = context;
    return answer_append(&request->attempt->answer, bytes, size) ? size : 0;
}

static int note_progress(void *context, curl_off_t to_receive, curl_off_t received,
                         curl_off_t to_send, curl_off_t sent)
{
    (void)to_receive;
    (void)to_send;
    struct web_request *request = context;
    if (received + sent > request->moved) {
        lane_moved(request->link->lane, (size_t)(received + sent - request->moved));
        request->moved = received + sent;
    }
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's */
static int note_connection(void *context, char *far_host, char *near_host, int far_port,
                           int near_port)
{
    (void)far_host;
    (void)near_host;
    (void)far_port;
    (void)near_port;
    struct web_request *request = context;
    request->attempt->sent_ns = clock_ns();
    lane_connected(request->link->lane);
    return CURL_PREREQFUNC_OK;
}

static bool set_method(struct web_request *request)
{
    const struct remote_request *asked = request->attempt->request;
    CURL *curl = request->transport.curl;
    if (asked->verb == VERB_DELETE)
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "DELETE");
    if (!verb_stores(asked->verb))
        return true;
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "PUT");
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, asked->body);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)asked->size);
    return web_add_header(request, "Content-Type: ", "application/octet-stream") &&
           (asked->verb != VERB_CREATE || web_add_header(request, "If-None-Match: ", "*"));
}

static bool start(CURLM *multi, struct web_request *request, const struct web_dialect *dialect)
{
    if (request->attempt->request->verb == VERB_GET_HASH) {
        request->attempt->answer.outcome = REMOTE_ABSENT;
        return false;
    }
    if (!multi)
        return no_memory(request);
    if (!dialect->prepare(request) || !set_method(request))
        return false;
    CURL *curl = request->transport.curl;
    curl_easy_setopt(curl, CURLOPT_PRIVATE, request);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "xsched/" XSCHED_VERSION);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, request->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, request);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, note_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, request);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, note_connection);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, request);
    return curl_multi_add_handle(multi, curl) == CURLM_OK || no_memory(request);
}

#define SIGN_IN                                                                                    \
    "give the right token or password (where spaces count) in remote, in remote-password-file or " \
    "in ~/.netrc"
#define SEE_LOG "see the server's log"

static const struct web_fault {
    long status;
    const char *words, *cure;
} faults[] = {
    {400, "Bad Request", "check that the URL's scheme and port agree about TLS"},
    {401, "Unauthorized", SIGN_IN},
    {403, "Forbidden", SIGN_IN "; if this user may only read, set remote-read-only"},
    {404, "Not Found", "check the path in remote, and make that folder on the server"},
    {405, "Method Not Allowed", "allow PUT, DELETE and PROPFIND there, or set remote-read-only"},
    {407, "Proxy Authentication Required", "put the proxy's password in https_proxy"},
    {409, "Conflict", "make the folder that remote names on the server"},
    {413, "Content Too Large", "raise the server's limit, which nginx calls client_max_body_size"},
    {429, "Too Many Requests", "raise the server's rate limit"},
    {500, "Internal Server Error", SEE_LOG ", and check that the folder exists and can be written"},
    {502, "Bad Gateway", SEE_LOG},
    {503, "Service Unavailable", "wait, or " SEE_LOG},
    {504, "Gateway Timeout", SEE_LOG},
    {507, "Insufficient Storage", "delete the server's oldest entries"},
};

static void explain_status(long status, enum remote_verb verb, struct remote_answer *answer)
{
    struct web_fault fault = {status, "an unexpected status", SEE_LOG};
    if (status / 100 == 3)
        fault = (struct web_fault){status, "a redirect, which is never followed",
                                   "set remote to the URL that it leads to"};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (faults[i].status == status)
            fault = faults[i];
    bool no_conditions = verb == VERB_CREATE && (status == 400 || status == 501);
    answer_fail(answer, status == 413 || no_conditions ? REMOTE_UNFIT : verb_refusal(verb),
                fault.cure, "HTTP %ld (%s)", status, fault.words);
    answer->passing = status >= 500 || status == 429 || status == 408;
}

/* A server that ignores If-None-Match, as nginx does, still says 201 only for a new entry. */
static void judge_status(long status, enum remote_verb verb, struct remote_answer *answer)
{
    bool gone = status == 404 || status == 410;
    if (verb == VERB_CREATE && (status == 412 || status == 204))
        answer->outcome = REMOTE_EXISTS;
    else if (verb == VERB_GET && (gone || status == 204))
        answer->outcome = REMOTE_ABSENT;
    else if (status / 100 != 2 && !(gone && !verb_stores(verb)))
        explain_status(status, verb, answer);
}

/* In S3's listing and in WebDAV's, a name follows a '/' or a tag, and a tag follows it. */
static void list_names(const struct web_request *request, const char *xml)
{
    for (const char *name = xml; (name = strpbrk(name, "/>"));) {
        size_t length = strcspn(++name, "/<>");
        if (name[length] == '<')
            file_name_list(request->link, name, length, &request->attempt->answer);
    }
}

static void conclude(struct web_request *request, CURLcode code, const struct web_dialect *dialect)
{
    struct remote_answer *answer = &request->attempt->answer;
    enum remote_verb verb = request->attempt->request->verb;
    if (answer->outcome != REMOTE_DONE)
        return;
    long status = 0;
    curl_easy_getinfo(request->transport.curl, CURLINFO_RESPONSE_CODE, &status);
    if (code != CURLE_OK && status < 300) { /* a server may refuse an upload by hanging up on it */
        transport_fail(&request->transport, code, answer);
        return;
    }
    char *body = answer->data;
    if (verb != VERB_GET)
        *answer = (struct remote_answer){.limit = answer->limit};
    judge_status(status, verb, answer);
    if (verb == VERB_LIST && body && status / 100 == 2)
        list_names(request, body);
    dialect->interpret(request, status, body ? body : "");
    if (verb != VERB_GET)
        free(body);
}

static void end(CURLM *multi, struct web_request *request)
{
    if (request->transport.curl)
        curl_multi_remove_handle(multi, request->transport.curl);
    curl_easy_cleanup(request->transport.curl);
    curl_slist_free_all(request->headers);
    lane_finish(request->link->lane, request->attempt);
    request->attempt = NULL;
}

/* A request's place is free while its attempt is NULL. */
struct web_pool {
    struct web_request requests[AT_ONCE];
    size_t busy, limit;
};

static void start_waiting(struct remote_link *link, struct web_pool *pool,
                          const struct web_dialect *dialect)
{
    for (struct web_request *place = pool->requests; pool->busy < pool->limit;) {
        while (place->attempt)
            place++;
        *place = (struct web_request){.link = link, .attempt = lane_take(link->lane)};
        if (!place->attempt)
            return;
        if (place->attempt->request->background)
            pool->limit = BACKGROUND_AT_ONCE;
        if (start(link->connection, place, dialect))
            pool->busy++;
        else
            end(link->connection, place);
    }
}

static void end_finished(CURLM *multi, struct web_pool *pool, const struct web_dialect *dialect)
{
    int left;
    for (const CURLMsg *message; (message = curl_multi_info_read(multi, &left));) {
        void *request;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &request);
        conclude(request, message->data.result, dialect);
        end(multi, request);
        pool->busy--;
    }
}

/* Their connections are suspect, and HTTP/2 would use them again: so all are closed, if it can. */
static void end_abandoned(struct remote_link *link, struct web_pool *pool)
{
    size_t busy = pool->busy;
    for (struct web_request *request = pool->requests; request < pool->requests + AT_ONCE;
         request++) {
        if (request->attempt && request->attempt->abandoned) {
            end(link->connection, request);
            pool->busy--;
        }
    }
    if (busy && !pool->busy)
        web_disconnect(link);
}

void web_serve(struct remote_link *link, const struct web_dialect *dialect)
{
    if (!link->connection) {
        link->connection = curl_multi_init();
        curl_multi_setopt(link->connection, CURLMOPT_MAXCONNECTS, (long)AT_ONCE);
    }
    struct web_pool pool = {.limit = AT_ONCE};
    struct curl_waitfd bell = {lane_bell(link->lane), CURL_WAIT_POLLIN, 0};
    for (start_waiting(link, &pool, dialect); pool.busy; start_waiting(link, &pool, dialect)) {
        int running;
        eventfd_t rings;
        curl_multi_poll(link->connection, &bell, 1, POLL_MS, NULL);
        eventfd_read(bell.fd, &rings);
        curl_multi_perform(link->connection, &running);
        end_finished(link->connection, &pool, dialect);
        end_abandoned(link, &pool);
        if (!link->connection)
            return;
    }
}

void web_disconnect(struct remote_link *link)
{
    curl_multi_cleanup(link->connection);
    link->connection = NULL;
}

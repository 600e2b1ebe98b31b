/* A web server that takes GET and PUT. Leases also use DELETE, and a flush WebDAV's PROPFIND. */
#include "daemon/remote/file_name.h"
#include "daemon/remote/password.h"
#include "daemon/remote/web.h"

/* A password without a user is a bearer token. */
static bool sign_in(struct web_request *request)
{
    const char *user = request->link->address->user;
    CURL *curl = request->transport.curl;
    struct password password;
    if (!password_read(request->link, &password, &request->attempt->answer))
        return false;
    if (*password.text && !*user)
        return web_add_header(request, "Authorization: Bearer ",
                              password_trimmed(password.text).text);
    if (*user)
        curl_easy_setopt(curl, CURLOPT_USERNAME, user);
    if (*password.text)
        curl_easy_setopt(curl, CURLOPT_PASSWORD, password.text);
    else
        curl_easy_setopt(curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
    return true;
}

static bool prepare(struct web_request *request)
{
    const struct remote_address *address = request->link->address;
    const struct remote_request *asked = request->attempt->request;
    bool listing = asked->verb == VERB_LIST;
    struct file_name file = file_name_of(request->link, asked->name);
    if (!web_open(request, "%s/%s%s", address->host, address->path, listing ? "" : file.text) ||
        !sign_in(request))
        return false;
    if (!listing)
        return true;
    curl_easy_setopt(request->transport.curl, CURLOPT_CUSTOMREQUEST, "PROPFIND");
    return web_add_header(request, "Depth: ", "1");
}

/* Only 207 is a listing: a flush must not pass because a server says 200 to anything. */
static void interpret(struct web_request *request, long status, const char *body)
{
    (void)body;
    if (request->attempt->request->verb == VERB_LIST && status != 207 && status != 404)
        answer_fail(&request->attempt->answer, REMOTE_FAILED,
                    "allow PROPFIND, or delete the entries on the server",
                    "it does not list its entries: PROPFIND gives HTTP %ld", status);
}

static void serve(struct remote_link *link)
{
    static const struct web_dialect dialect = {prepare, interpret};
    web_serve(link, &dialect);
}

const struct backend http_backend = {serve, web_disconnect, .threads = 1, .ping_ms = 60000};

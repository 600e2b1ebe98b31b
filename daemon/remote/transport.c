#include "daemon/remote/transport.h"

#include <string.h>

#include "common/base/util.h"

static int opening_socket(void *lane, curl_socket_t socket, curlsocktype purpose)
{
    (void)socket;
    (void)purpose;
    lane_connecting(lane, false);
    return CURL_SOCKOPT_OK;
}

static int resolving_name(void *resolver, void *reserved, void *lane)
{
    (void)resolver;
    (void)reserved;
    lane_connecting(lane, true);
    return 0;
}

bool transport_open(struct transport *transport, const struct remote_link *link, const char *url,
                    struct remote_answer *failure)
{
    const struct remote_settings *settings = link->settings;
    CURL *curl = curl_easy_init();
    *transport = (struct transport){.curl = curl};
    if (!curl || curl_easy_setopt(curl, CURLOPT_URL, url) != CURLE_OK)
        return transport_fail(transport, CURLE_OUT_OF_MEMORY, failure);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transport->detail);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)settings->connect_timeout_ms);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, opening_socket);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTDATA, link->lane);
    curl_easy_setopt(curl, CURLOPT_RESOLVER_START_FUNCTION, resolving_name);
    curl_easy_setopt(curl, CURLOPT_RESOLVER_START_DATA, link->lane);
    curl_easy_setopt(curl, CURLOPT_DNS_CACHE_TIMEOUT, 1L); /* a failover often moves the name */
    if (*settings->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, settings->ca_file);
    /* With a folder of certificates as well, libcurl parses the file again for each connection. */
    if (*settings->ca_file || curl_version_info(CURLVERSION_NOW)->cainfo)
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    if (*settings->cert_file)
        curl_easy_setopt(curl, CURLOPT_SSLCERT, settings->cert_file);
    return true;
}

#define THE_HOST "the host in remote (for S3, in AWS_ENDPOINT_URL)"
#define CHECK_PROXY "check http_proxy, https_proxy and no_proxy in the daemon's environment"
#define CHECK_TLS                                                                            \
    "check that the URL's scheme and port agree about TLS, and set remote-cert-file if the " \
    "server wants a certificate"

static const struct transport_fault {
    CURLcode code;
    bool passing;
    const char *cause, *cure;
} faults[] = {
    {CURLE_COULDNT_RESOLVE_HOST, false, "its name is unknown", "check DNS, and " THE_HOST},
    {CURLE_COULDNT_RESOLVE_PROXY, false, "the proxy's name is unknown", CHECK_PROXY},
    {CURLE_COULDNT_CONNECT, false, "cannot connect",
     "start the server, or correct the port and " THE_HOST ", or the proxy's; a folder is "
     "file:///PATH"},
    {CURLE_OPERATION_TIMEDOUT, false, "it does not answer",
     "check the server, DNS and the firewall, or raise remote-connect-timeout"},
    {CURLE_PEER_FAILED_VERIFICATION, false, "its certificate is not trusted",
     "use the name that the certificate has, and for a private CA set remote-ca-file"},
    {CURLE_SSL_CACERT_BADFILE, false, "the CA file cannot be used",
     "set remote-ca-file to a readable file of PEM certificates"},
    {CURLE_SSL_CERTPROBLEM, false, "this daemon's certificate cannot be used",
     "set remote-cert-file to a readable PEM file with the certificate and its key"},
    {CURLE_SSL_CONNECT_ERROR, false, "the TLS handshake failed", CHECK_TLS},
    {CURLE_UNSUPPORTED_PROTOCOL, false, "it does not speak HTTP", "check the port in remote"},
    {CURLE_OUT_OF_MEMORY, false, "out of memory", "give the daemon more memory"},
    {CURLE_OK, true, "the connection was lost", "see the server's log; " CHECK_TLS},
};

/* libcurl may quote a proxy's URL, whole. Without an '@', there is no password in it. */
static const char *detail_of(const struct transport *transport, CURLcode code)
{
    long system_error = 0;
    if (code == CURLE_COULDNT_CONNECT)
        curl_easy_getinfo(transport->curl, CURLINFO_OS_ERRNO, &system_error);
    if (system_error)
        return strerror((int)system_error);
    bool safe = *transport->detail && !strchr(transport->detail, '@');
    return safe ? transport->detail : curl_easy_strerror(code);
}

bool transport_fail(const struct transport *transport, CURLcode code, struct remote_answer *failure)
{
    if (strstr(transport->detail, "Unsupported proxy"))
        return answer_fail(failure, REMOTE_FAILED, CHECK_PROXY ", with %2F for '/' in a password",
                           "the proxy's URL is malformed");
    const struct transport_fault *fault = faults;
    while (fault < faults + COUNT_OF(faults) - 1 && fault->code != code)
        fault++;
    failure->passing = fault->passing;
    return answer_fail(failure, REMOTE_FAILED, fault->cure, "%s (%s)", fault->cause,
                       detail_of(transport, code));
}

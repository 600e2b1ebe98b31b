/*
 * S3 and its look-alikes. libcurl signs the requests. The keys come from the settings or from the
 * AWS_* variables, and from nowhere else; without any, requests go unsigned.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "daemon/remote/file_name.h"
#include "daemon/remote/password.h"
#include "daemon/remote/web.h"

enum { LIBCURL_THAT_SIGNS = 0x075700 }; /* before 7.87 it ignores x-amz-content-sha256 */

/* The first that is set, without the white space that a pasted secret brings along. */
static struct password variable(const char *name, const char *other_name)
{
    const char *value = getenv(name);
    if ((!value || !*value) && other_name)
        value = getenv(other_name);
    if (!value)
        value = "";
    value += strspn(value, " \t\r\n");
    size_t length = strlen(value);
    while (length && isspace((unsigned char)value[length - 1]))
        length--;
    struct password trimmed;
    snprintf(trimmed.text, sizeof trimmed.text, "%.*s", (int)length, value);
    return trimmed;
}

struct s3_region {
    char name[MAX_NAME_LENGTH + 1];
};

static bool find_region(struct s3_region *region, struct remote_answer *failure)
{
    struct password given = variable("AWS_REGION", "AWS_DEFAULT_REGION");
    size_t length = strspn(given.text, NAME_CHARACTERS);
    snprintf(region->name, sizeof region->name, "%.*s", MAX_NAME_LENGTH,
             length ? given.text : "us-east-1");
    return (!given.text[length] && length <= MAX_NAME_LENGTH) ||
           answer_fail(failure, REMOTE_FAILED, "set it to a name such as eu-west-1",
                       "AWS_REGION is not the name of a region");
}

struct s3_path {
    char text[3 * PATH_MAX];
};

/* As the signature needs it, since libcurl signs the URL as it stands. */
static struct s3_path escaped(const char *path, bool in_query)
{
    struct s3_path result = {""};
    for (char *end = result.text; *path; path++) {
        bool plain = strchr(NAME_CHARACTERS "~", *path) || (*path == '/' && !in_query);
        end += sprintf(end, plain ? "%c" : "%%%02X", (unsigned char)*path);
    }
    return result;
}

/* Amazon wants the bucket in the host's name, unless a dot in it would not fit the certificate. */
static bool open_url(struct web_request *request, const char *region, const char *path,
                     const char *file)
{
    const char *bucket = request->link->address->host;
    struct password given = variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    if (*given.text) {
        struct remote_address endpoint;
        struct error ignored;
        if (!remote_address_parse(given.text, &endpoint, &ignored) || endpoint.kind != KIND_HTTP)
            return answer_fail(&request->attempt->answer, REMOTE_FAILED,
                               "set it to https://HOST[:PORT]", "AWS_ENDPOINT_URL is not a URL");
        return web_open(request, "%s/%s%s/%s%s", endpoint.host, endpoint.path, bucket, path, file);
    }
    const char *domain = strncmp(region, "cn-", 3) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
    if (strchr(bucket, '.'))
        return web_open(request, "https://s3.%s.%s/%s/%s%s", region, domain, bucket, path, file);
    return web_open(request, "https://%s.s3.%s.%s/%s%s", bucket, region, domain, path, file);
}

static bool open_request(struct web_request *request, const char *region)
{
    const struct remote_request *asked = request->attempt->request;
    const char *path = request->link->address->path;
    if (asked->verb != VERB_LIST)
        return open_url(request, region, escaped(path, false).text,
                        file_name_of(request->link, asked->name).text);
    char query[sizeof(struct s3_path) + 32];
    snprintf(query, sizeof query, "?list-type=2&prefix=%s", escaped(path, true).text);
    return open_url(request, region, query, file_name_of(request->link, "").text);
}

#define KEYS "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN"
#define REGION "set AWS_REGION to the bucket's region"

static bool sign(struct web_request *request, const char *region)
{
    struct remote_answer *answer = &request->attempt->answer;
    const char *key = request->link->address->user;
    struct password given_key = variable("AWS_ACCESS_KEY_ID", NULL), secret, token = {""};
    if (!password_read(request->link, &secret, answer))
        return false;
    if (!*key) {
        key = given_key.text;
        token = variable("AWS_SESSION_TOKEN", NULL);
    }
    if (!*secret.text)
        secret = variable("AWS_SECRET_ACCESS_KEY", NULL);
    if (!*key && !*secret.text)
        return true;
    if (!*key || !*secret.text || strpbrk(key, "\r\n"))
        return answer_fail(answer, REMOTE_FAILED, KEYS, "a key needs both its ID and its secret");
    if (curl_version_info(CURLVERSION_NOW)->version_num < LIBCURL_THAT_SIGNS)
        return answer_fail(answer, REMOTE_FAILED, "install libcurl 7.87 or later",
                           "this libcurl cannot sign for S3");
    char scope[sizeof(struct s3_region) + 16];
    snprintf(scope, sizeof scope, "aws:amz:%s:s3", region);
    CURL *curl = request->transport.curl;
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, scope);
    curl_easy_setopt(curl, CURLOPT_USERNAME, key);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, secret.text);
    return web_add_header(request, "x-amz-content-sha256: ", "UNSIGNED-PAYLOAD") &&
           (!*token.text || web_add_header(request, "x-amz-security-token: ", token.text));
}

static bool prepare(struct web_request *request)
{
    struct s3_region region;
    if (!find_region(&region, &request->attempt->answer) || !open_request(request, region.name))
        return false;
    const char *bundle = getenv("AWS_CA_BUNDLE");
    if (bundle && *bundle && !*request->link->settings->ca_file)
        curl_easy_setopt(request->transport.curl, CURLOPT_CAINFO, bundle);
    return sign(request, region.name);
}

static const struct {
    const char *code, *cure;
} cures[] = {
    {"NoSuchBucket", "make the bucket, or correct its name in remote"},
    {"AccessDenied",
     "give the daemon keys that allow s3:GetObject, s3:PutObject, s3:DeleteObject and "
     "s3:ListBucket, without which a miss is a 403; if they may only read, set remote-read-only"},
    {"InvalidAccessKeyId", KEYS},
    {"SignatureDoesNotMatch", KEYS},
    {"InvalidToken", KEYS},
    {"InvalidTokenId", KEYS},
    {"ExpiredToken", "stop the daemon, so that the next one starts with a fresh AWS_SESSION_TOKEN"},
    {"RequestTimeTooSkewed", "set this machine's clock"},
    {"PermanentRedirect", REGION},
    {"AuthorizationHeaderMalformed", REGION},
};

/* Of an error's body only a code that is known here is shown: the rest may repeat a token. */
static void interpret(struct web_request *request, long status, const char *body)
{
    struct remote_answer *answer = &request->attempt->answer;
    enum remote_verb verb = request->attempt->request->verb;
    if (verb == VERB_LIST && answer->size && strstr(body, "<IsTruncated>true<"))
        snprintf(answer->cursor, sizeof answer->cursor, "more");
    if (verb == VERB_CREATE && status == 409) /* two conditional writes met */
        answer->outcome = REMOTE_EXISTS;
    const char *code = status >= 300 ? strstr(body, "<Code>") : NULL;
    if (!code)
        return;
    code += strlen("<Code>");
    for (size_t i = 0; i < COUNT_OF(cures); i++) {
        size_t length = strlen(cures[i].code);
        if (strncmp(code, cures[i].code, length) == 0 && code[length] == '<')
            answer_fail(answer, verb_refusal(verb), cures[i].cure, "HTTP %ld (%s)", status,
                        cures[i].code);
    }
}

static void serve(struct remote_link *link)
{
    static const struct web_dialect dialect = {prepare, interpret};
    web_serve(link, &dialect);
}

const struct backend s3_backend = {serve, web_disconnect, .threads = 1, .ping_ms = 60000};

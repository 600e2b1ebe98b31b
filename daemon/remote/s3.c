/*
 * S3 and its look-alikes. libcurl signs the requests. The keys come from the settings or from the
 * AWS_* variables, and from nowhere else; without any, requests go unsigned.
 */
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "daemon/remote/file_name.h"
#include "daemon/remote/s3_bucket.h"
#include "daemon/remote/web.h"

enum { LIBCURL_THAT_SIGNS = 0x075700 }; /* before 7.87 it ignores x-amz-content-sha256 */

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

static bool open_request(struct web_request *request, const struct s3_bucket *bucket)
{
    const struct remote_link *link = request->link;
    const struct remote_request *asked = request->attempt->request;
    if (asked->verb == VERB_LIST)
        return web_open(request, "%s/?list-type=2&prefix=%s%s", bucket->url,
                        escaped(link->address->path, true).text, file_name_of(link, "").text);
    return web_open(request, "%s/%s%s", bucket->url, escaped(link->address->path, false).text,
                    file_name_of(link, asked->name).text);
}

#define KEYS "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN"
#define REGION "set AWS_REGION to the bucket's region"

static bool sign(struct web_request *request, const char *region)
{
    struct remote_answer *answer = &request->attempt->answer;
    const char *key = request->link->address->user;
    struct password given_key = s3_variable("AWS_ACCESS_KEY_ID", NULL), secret, token = {""};
    if (!password_read(request->link, &secret, answer))
        return false;
    if (!*key) {
        key = given_key.text;
        token = s3_variable("AWS_SESSION_TOKEN", NULL);
    }
    secret = password_trimmed(secret.text);
    if (!*secret.text)
        secret = s3_variable("AWS_SECRET_ACCESS_KEY", NULL);
    if (!*key && !*secret.text)
        return true;
    if (!*key || !*secret.text || strpbrk(key, "\r\n"))
        return answer_fail(answer, REMOTE_FAILED, KEYS, "a key needs both its ID and its secret");
    if (curl_version_info(CURLVERSION_NOW)->version_num < LIBCURL_THAT_SIGNS)
        return answer_fail(answer, REMOTE_FAILED, "install libcurl 7.87 or later",
                           "this libcurl cannot sign for S3");
    char scope[MAX_NAME_LENGTH + 16];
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
    struct s3_bucket bucket;
    if (!s3_bucket_find(request->link->address->host, &bucket, &request->attempt->answer) ||
        !open_request(request, &bucket))
        return false;
    const char *bundle = getenv("AWS_CA_BUNDLE");
    if (bundle && *bundle && !*request->link->settings->ca_file)
        curl_easy_setopt(request->transport.curl, CURLOPT_CAINFO, bundle);
    return sign(request, bucket.region);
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

#include "daemon/remote/s3_bucket.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct password trimmed_variable(const char *name)
{
    const char *value = getenv(name);
    return password_trimmed(value ? value : "");
}

struct password s3_variable(const char *name, const char *other_name)
{
    struct password value = trimmed_variable(name);
    return *value.text || !other_name ? value : trimmed_variable(other_name);
}

static bool is_host_label(const char *text)
{
    return !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

static bool refuse_region(struct remote_answer *failure)
{
    return answer_fail(failure, REMOTE_FAILED, "set it to a name such as eu-west-1",
                       "AWS_REGION is not the name of a region");
}

static bool find_region(struct s3_bucket *bucket, struct remote_answer *failure)
{
    struct password given = s3_variable("AWS_REGION", "AWS_DEFAULT_REGION");
    size_t length = strspn(given.text, NAME_CHARACTERS);
    snprintf(bucket->region, sizeof bucket->region, "%.*s", MAX_NAME_LENGTH,
             length ? given.text : "us-east-1");
    return (!given.text[length] && length <= MAX_NAME_LENGTH) || refuse_region(failure);
}

static bool find_at_endpoint(const char *name, const char *url, struct s3_bucket *bucket,
                             struct remote_answer *failure)
{
    struct remote_address endpoint;
    struct error ignored;
    if (!remote_address_parse(url, &endpoint, &ignored) || endpoint.kind != KIND_HTTP)
        return answer_fail(failure, REMOTE_FAILED, "set it to https://HOST[:PORT]",
                           "AWS_ENDPOINT_URL is not a URL");
    snprintf(bucket->url, sizeof bucket->url, "%s/%s%s", endpoint.host, endpoint.path, name);
    return true;
}

/*
 * Amazon wants the bucket in the host's name. There a dot would not fit the certificate, and an old
 * name with capitals would be taken for another bucket's.
 */
static bool find_at_amazon(const char *name, struct s3_bucket *bucket,
                           struct remote_answer *failure)
{
    const char *region = bucket->region;
    if (!is_host_label(region))
        return refuse_region(failure);
    const char *domain = strncmp(region, "cn-", 3) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
    if (is_host_label(name))
        snprintf(bucket->url, sizeof bucket->url, "https://%s.s3.%s.%s", name, region, domain);
    else
        snprintf(bucket->url, sizeof bucket->url, "https://s3.%s.%s/%s", region, domain, name);
    return true;
}

bool s3_bucket_find(const char *name, struct s3_bucket *bucket, struct remote_answer *failure)
{
    if (!find_region(bucket, failure))
        return false;
    struct password endpoint = s3_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    if (*endpoint.text)
        return find_at_endpoint(name, endpoint.text, bucket, failure);
    return find_at_amazon(name, bucket, failure);
}

/* Where a remote's settings lead. These only make text: nothing is looked up or connected to. */
#include <stdlib.h>

#include "common/base/util.h"
#include "daemon/remote/s3_bucket.h"
#include "tests/support/suite.h"

START_TEST(a_url_is_shown_without_its_secret_or_the_space_around_it)
{
    static const char *const urls[][2] = {
        {"redis://u:s3cr@t/x@host", "redis://host:6379/0"},
        {"valkeys://s3cr@[::1]:7/2", "rediss://[::1]:7/2"},
        {"unix://:s3cr@/run/a%20b?db=1", "unix:///run/a b?db=1"},
        {" https://s3cr@host:8/a\r\n", "https://host:8/a"},
        {"s3://key:s3cr@bucket/a..b/...\n", "s3://bucket/a..b/..."},
        {"file://localhost/mnt/a%20b \n", "file:///mnt/a b"},
    };
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        struct remote_address address;
        struct error error;
        ck_assert_msg(remote_address_parse(urls[i][0], &address, &error), "%s", urls[i][0]);
        ck_assert_str_eq(address.shown, urls[i][1]);
    }
}

START_TEST(a_url_that_could_lead_elsewhere_is_refused)
{
    static const char *const urls[] = {
        "redis://host#x",  "redis://host%2Fx", "redis://a%40host", "redis://user:s3cr",
        "https://a/b@c",   "https://host?a=b", "https://",         "s3://../other",
        "s3://bucket/..",  "s3://b/a//../c",   "s3://bucket:9000", "s3://bucket#x",
        "s3://bucket%2Fx", "s3:///path",       "file://host/path", "ftp://host",
    };
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        struct error error;
        ck_assert_msg(!remote_check_url(urls[i], &error), "%s", urls[i]);
        assert_contains(error.message, "expected ");
    }
}

START_TEST(a_bucket_is_where_the_variables_say_or_nowhere)
{
    static const struct {
        const char *name, *region, *own_endpoint, *endpoint, *expected;
    } cases[] = {
        {"b", "", "", "", "https://b.s3.us-east-1.amazonaws.com"},
        {"b", "cn-north-1\n", "", "", "https://b.s3.cn-north-1.amazonaws.com.cn"},
        {"a.b", "eu-west-1", "", "", "https://s3.eu-west-1.amazonaws.com/a.b"},
        {"Old_Name", "", "", "", "https://s3.us-east-1.amazonaws.com/Old_Name"},
        {"b", "a.b", "", "http://one:9000/", "http://one:9000/b"},
        {"b", "", "https://own/s3/", "http://one", "https://own/s3/b"},
        {"b", "", " \n", "http://one\n", "http://one/b"},
        {"b", "", "own:9000", "http://one", "AWS_ENDPOINT_URL is not a URL"},
        {"b", "", "", "file:///etc", "AWS_ENDPOINT_URL is not a URL"},
        {"b", "", "", "http://one#", "AWS_ENDPOINT_URL is not a URL"},
        {"b", "x.elb", "", "", "AWS_REGION is not the name of a region"},
        {"b", "host/", "", "http://one", "AWS_REGION is not the name of a region"},
    };
    unsetenv("AWS_DEFAULT_REGION");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("AWS_REGION", cases[i].region, 1);
        setenv("AWS_ENDPOINT_URL_S3", cases[i].own_endpoint, 1);
        setenv("AWS_ENDPOINT_URL", cases[i].endpoint, 1);
        struct s3_bucket bucket;
        struct remote_answer failure = {0};
        bool found = s3_bucket_find(cases[i].name, &bucket, &failure);
        ck_assert_str_eq(found ? bucket.url : failure.trouble.cause, cases[i].expected);
    }
}

int main(void)
{
    return RUN_TESTS("remote_address", a_url_is_shown_without_its_secret_or_the_space_around_it,
                     a_url_that_could_lead_elsewhere_is_refused,
                     a_bucket_is_where_the_variables_say_or_nowhere);
}

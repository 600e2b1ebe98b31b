/* Where a bucket is, by the AWS_* variables. Nothing here touches the network. */
#ifndef XSCHED_DAEMON_REMOTE_S3_BUCKET_H
#define XSCHED_DAEMON_REMOTE_S3_BUCKET_H

#include "daemon/remote/password.h"

struct s3_bucket {
    char region[MAX_NAME_LENGTH + 1];
    char url[3 * PATH_MAX + 128]; /* with no '/' at its end */
};

/* An endpoint that is given and is wrong is a failure: it never leads to Amazon instead. */
bool s3_bucket_find(const char *name, struct s3_bucket *bucket, struct remote_answer *failure);

/* The first that is not blank, trimmed. `other_name` may be NULL. */
struct password s3_variable(const char *name, const char *other_name);

#endif

#include "daemon/remote/verbs.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/base/array.h"

bool answer_fail(struct remote_answer *answer, enum remote_outcome outcome, const char *cure,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(answer->trouble.cause, sizeof answer->trouble.cause, format, arguments);
    va_end(arguments);
    answer->outcome = outcome;
    answer->trouble.cure = cure;
    return false;
}

bool answer_append(struct remote_answer *answer, const void *data, size_t size)
{
    if (size > answer->limit - answer->size)
        return answer_fail(answer, REMOTE_UNFIT, "check that remote names a cache",
                           "an answer is over %zu bytes", answer->limit);
    if (!ARRAY_RESERVE(answer->data, answer->room, answer->size + size + 1))
        return answer_fail(answer, REMOTE_UNFIT, "give the daemon more memory", "out of memory");
    memcpy(answer->data + answer->size, data, size);
    answer->size += size;
    answer->data[answer->size] = '\0';
    return true;
}

bool answer_append_name(struct remote_answer *answer, const char *name, size_t length)
{
    return answer_append(answer, name, strnlen(name, length)) && answer_append(answer, "", 1);
}

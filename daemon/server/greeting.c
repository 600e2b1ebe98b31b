#include "daemon/server/greeting.h"

#include <unistd.h>

json_t *greeting_answer(const struct peer *peer, const json_t *hello)
{
    (void)peer, (void)hello;
    return json_pack("{ss ss si si}", "type", "hello", "version", XSCHED_VERSION,
                     "schedulerVersion", SCHEDULER_VERSION, "pid", (int)getpid());
}

/* Requests whose caller waits for the answers. */
#include <errno.h>
#include <semaphore.h>

#include "daemon/remote/remote.h"

enum { AT_ONCE = 64 };

struct awaited {
    struct remote_answer *answer;
    sem_t *arrived;
};

static void receive(void *context, struct remote_answer *answer)
{
    struct awaited *awaited = context;
    *awaited->answer = *answer;
    sem_post(awaited->arrived);
}

void remote_ask_all(struct remote *remote, const struct remote_request *requests,
                    struct remote_answer *answers, size_t count)
{
    struct awaited awaited[AT_ONCE];
    sem_t arrived;
    sem_init(&arrived, 0, 0);
    for (size_t done = 0; done < count;) {
        size_t started = 0;
        for (; started < AT_ONCE && done < count; started++, done++) {
            awaited[started] = (struct awaited){&answers[done], &arrived};
            remote_start(remote, &requests[done], receive, &awaited[started]);
        }
        for (; started; started--)
            while (sem_wait(&arrived) != 0 && errno == EINTR)
                continue;
    }
    sem_destroy(&arrived);
}

struct remote_answer remote_ask(struct remote *remote, struct remote_request request)
{
    struct remote_answer answer;
    remote_ask_all(remote, &request, &answer, 1);
    return answer;
}

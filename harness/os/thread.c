#include "os/thread.h"

#include <signal.h>
#include <time.h>

#define LONGEST_WAIT_MS 100

bool thread_start(pthread_t *thread, void *(*work)(void *), void *context, struct error *err)
{
    sigset_t all;
    sigset_t old;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);

    const int problem = pthread_create(thread, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return !problem || bad_surroundings(err, "cannot start a thread: %s", strerror(problem));
}

void thread_wait(pthread_cond_t *condition, pthread_mutex_t *lock, deadline_t time)
{
    const deadline_t latest = deadline_in(LONGEST_WAIT_MS);

    time = time < latest ? time : latest;
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC,
                           &(struct timespec){ time / 1000, time % 1000 * 1000000 });
}

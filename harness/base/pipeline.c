#include "base/pipeline.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "base/arena.h"
#include "base/limits.h"

/* A slot, and its place in the order. */
struct tray {
    void *slot;
    size_t number;
    bool waiting; /* Its work is done, and not yet delivered. */
    struct tray *next;
};

struct crew {
    const struct pipeline *pipeline;
    atomic_bool stopped;

    pthread_mutex_t taking;
    size_t taken;
    bool exhausted;

    pthread_mutex_t delivering;
    pthread_cond_t turn;
    size_t delivered;
    struct tray *waiting; /* In their order. */
};

static bool take(struct crew *crew, void *slot, size_t *number)
{
    pthread_mutex_lock(&crew->taking);
    crew->exhausted =
        crew->exhausted || crew->stopped || !crew->pipeline->take(crew->pipeline->context, slot);
    *number = crew->taken++;

    const bool got = !crew->exhausted;
    pthread_mutex_unlock(&crew->taking);
    return got;
}

/* Whoever hands in the tray that is due also delivers those that were waiting for it. */
static void hand_in(struct crew *crew, struct tray *tray)
{
    struct tray **place = &crew->waiting;

    pthread_mutex_lock(&crew->delivering);
    while (*place && (*place)->number < tray->number)
        place = &(*place)->next;
    tray->waiting = true;
    tray->next = *place;
    *place = tray;
    for (struct tray *due; (due = crew->waiting) && due->number == crew->delivered;
         crew->delivered++) {
        if (!crew->stopped && !crew->pipeline->deliver(crew->pipeline->context, due->slot))
            crew->stopped = true;
        crew->waiting = due->next;
        due->waiting = false;
    }
    pthread_cond_broadcast(&crew->turn);
    pthread_mutex_unlock(&crew->delivering);
}

/* Waits until one of these trays is free, and returns the first that is. */
static struct tray *free_tray(struct crew *crew, struct tray *trays, size_t count)
{
    struct tray *tray = trays;

    pthread_mutex_lock(&crew->delivering);
    while (tray->waiting) {
        if (++tray == trays + count) {
            pthread_cond_wait(&crew->turn, &crew->delivering);
            tray = trays;
        }
    }
    pthread_mutex_unlock(&crew->delivering);
    return tray;
}

static void *go_round(void *argument)
{
    struct crew *crew = argument;
    const struct pipeline *pipeline = crew->pipeline;
    const size_t count = 1 + pipeline->spare_slots;
    struct arena arena = { 0 };
    struct tray *trays = ARENA_ARRAY(&arena, struct tray, count);

    for (size_t i = 0; i < count; i++)
        trays[i].slot = arena_alloc(&arena, pipeline->slot_size);
    for (struct tray *tray = trays; take(crew, tray->slot, &tray->number);
         tray = free_tray(crew, trays, count)) {
        pipeline->work(pipeline->context, tray->slot);
        hand_in(crew, tray);
    }
    for (size_t i = 0; i < count; i++)
        pipeline->release(free_tray(crew, &trays[i], 1)->slot);
    arena_release(&arena);
    return NULL;
}

/* A thread reserves 8 MiB of addresses for its stack and 64 MiB for a heap of its own. That costs
 * nothing, except under `ulimit -v`, where it would leave none for the work. */
static size_t fit_address_space(size_t jobs)
{
    struct rlimit space;

    if (getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur == RLIM_INFINITY)
        return jobs;

    const size_t heaps = 1 + space.rlim_cur / (1024 * MIB);
    const size_t most = 1 + space.rlim_cur / (64 * MIB);
    if (heaps < jobs)
        mallopt(M_ARENA_MAX, (int)heaps);
    return jobs < most ? jobs : most;
}

void pipeline_run(const struct pipeline *pipeline, size_t jobs)
{
    struct crew crew = { .pipeline = pipeline,
                         .taking = PTHREAD_MUTEX_INITIALIZER,
                         .delivering = PTHREAD_MUTEX_INITIALIZER,
                         .turn = PTHREAD_COND_INITIALIZER };
    pthread_t threads[MOST_JOBS];
    size_t started = 0;

    jobs = fit_address_space(jobs);
    /* If no more threads can be had, fewer do the same work. */
    while (started + 1 < jobs && started < MOST_JOBS &&
           pthread_create(&threads[started], NULL, go_round, &crew) == 0)
        started++;
    go_round(&crew);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

size_t core_count(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

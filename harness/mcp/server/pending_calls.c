#include "mcp/server/pending_calls.h"

#include "base/text.h"
#include "mcp/server/stop.h"

static bool lanes_cross(const char *a, const char *b)
{
    return a && b && (!*a || !*b || text_equal(a, b));
}

static bool is_behind_another(const struct pending_call *call)
{
    for (const struct pending_call *it = call->calls->first; it != call; it = it->next) {
        if (lanes_cross(it->lane, call->lane))
            return true;
    }
    return false;
}

/* The one that is due first, so that calls which poll often keep no other from its turn. */
static struct pending_call *next_to_run(const struct pending_calls *calls)
{
    struct pending_call *next = NULL;

    for (struct pending_call *it = calls->first; it; it = it->next) {
        if (it->cancelled)
            return it;
        if ((!next || it->due < next->due) && !is_behind_another(it))
            next = it;
    }
    return next;
}

static void wake_next(struct pending_calls *calls)
{
    if (calls->first)
        pthread_cond_signal(&next_to_run(calls)->is_next);
}

static bool wait_for_turn(struct pending_call *call)
{
    for (;;) {
        const bool is_next = !call->calls->running && next_to_run(call->calls) == call;

        if (is_next && (call->cancelled || call->due <= deadline_in(0)))
            break;
        thread_wait(&call->is_next, &call->workers->lock, is_next ? call->due : INT64_MAX);
    }
    call->calls->running = call;
    return !call->cancelled && !stop_was_asked();
}

bool pending_begin(struct pending_call *call, struct pending_calls *calls, struct workers *workers)
{
    struct pending_call **end = &calls->first;

    *call = (struct pending_call){ .calls = calls,
                                   .workers = workers,
                                   .is_next = PTHREAD_COND_INITIALIZER,
                                   .due = deadline_in(0) };
    while (*end)
        end = &(*end)->next;
    *end = call;
    return wait_for_turn(call);
}

bool pending_pause(struct pending_call *call, size_t milliseconds)
{
    if (milliseconds > 0)
        call->due = deadline_in(milliseconds);
    call->calls->running = NULL;
    wake_next(call->calls);
    return wait_for_turn(call);
}

void pending_end(struct pending_call *call)
{
    struct pending_call **link = &call->calls->first;

    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    call->calls->running = NULL;
    wake_next(call->calls);
    pthread_cond_destroy(&call->is_next);
}

void pending_cancel_all(struct pending_calls *calls)
{
    for (struct pending_call *it = calls->first; it; it = it->next)
        it->cancelled = true;
    calls->cancellations++;
    wake_next(calls);
}

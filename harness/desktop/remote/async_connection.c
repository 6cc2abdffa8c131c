#include "desktop/remote/async_connection.h"

#include <stdlib.h>

#include "base/json/edit.h"
#include "os/thread.h"

#define WINDOW_TITLE "Notes"
#define NEVER INT64_MAX

enum phase {
    PHASE_STARTING,
    PHASE_RUNNING,
    PHASE_CLOSING,
    PHASE_CLOSED
};

struct async_connection {
    struct live_connection *connection;
    struct lease_server *leases;
    pthread_t thread;
    pthread_cond_t moved;
    struct arena arena; /* The thread's. */

    enum phase phase;
    bool close_asked, abandoned;
    const struct json *first; /* The answer to `connect`, until the trace has its settings. */
    const struct json *last;  /* Once it is closed. */
};

static struct remotes *remotes_of(const struct async_connection *async)
{
    return async->connection->remotes;
}

static void move_to(struct async_connection *async, enum phase phase)
{
    async->phase = phase;
    pthread_cond_broadcast(&async->moved);
}

static const struct json *in_state(struct arena *arena, const char *state, const char *error)
{
    return JSON_OBJECT(arena,
                       { "error", error ? json_string(arena, arena_strdup(arena, error)) : NULL },
                       { "state", json_string(arena, state) });
}

/* The window belongs to no connection, so what was typed is still there after a drop. */
static const struct json *power_on(struct async_connection *async, struct error *err)
{
    struct desktop_host *host = async->connection->host;
    struct arena *arena = &async->arena;

    if (!machine_power(host->machine, true, err) ||
        (host->is_fresh && !host->has_started &&
         !machine_launch(host->machine, 0, WINDOW_TITLE, false, err)))
        return NULL;
    host->has_started = true;
    lease_server_describe(async->leases, host->name, true, machine_console(arena, host->machine));

    const struct json *settings = machine_connection(arena, host->machine, false, NULL, err);
    if (!settings || json_get(settings, "width") || json_get(settings, "height"))
        return settings;
    settings = json_with(arena, settings, "width", json_size(arena, host->width));
    return json_with(arena, settings, "height", json_size(arena, host->height));
}

/* Learns from an answer whether the host can be reached. */
static void heed(struct async_connection *async, const struct json *answer)
{
    struct error *failure = &remotes_of(async)->failure;
    struct desktop_host *host = async->connection->host;

    host->reached |= json_is_true(json_get(answer, "steady"));
    if (json_get(answer, "error") && !host->reached && !failure->status)
        (void)bad_surroundings(failure, "%s: %s", host->name, json_get_text(answer, "error"));
}

/* A run that gave up on a host that never answered must not be judged for it. */
static const struct json *hang_up(struct async_connection *async, struct error *err)
{
    struct arena *arena = &async->arena;
    const struct json *wait = JSON_OBJECT(arena, { "op", json_string(arena, "wait") },
                                          { "until", json_string(arena, "connected") });

    if (!async->connection->host->reached && !remotes_of(async)->failure.status &&
        !connection_ask(async->connection, arena, wait, NULL, err))
        return NULL;
    return connection_ask(async->connection, arena,
                          JSON_OBJECT(arena, { "op", json_string(arena, "close") }), NULL, err);
}

/* The drivers are this thread's children, and would be signalled if it ended before them. */
static void *run_connection(void *context)
{
    struct async_connection *async = context;
    pthread_mutex_t *lock = &remotes_of(async)->lock;
    struct error err = { 0 };
    const struct json *settings = power_on(async, &err);

    pthread_mutex_lock(lock);
    if (settings && !async->abandoned)
        async->first = connection_start(async->connection, &async->arena, settings, &err);
    if (async->first) {
        move_to(async, PHASE_RUNNING);
        while (!async->close_asked && !async->abandoned)
            pthread_cond_wait(&async->moved, lock);
        move_to(async, PHASE_CLOSING);
        async->last = async->abandoned ? NULL : hang_up(async, &err);
    }
    if (!async->last)
        async->last = in_state(&async->arena, "closed", err.message);
    connection_end(async->connection);
    heed(async, async->last);
    lease_server_describe(async->leases, async->connection->host->name, false, NULL);
    move_to(async, PHASE_CLOSED);
    pthread_mutex_unlock(lock);
    return NULL;
}

struct async_connection *async_connection_start(struct live_connection *connection,
                                                struct lease_server *leases, struct error *err)
{
    struct async_connection *async = allocated(calloc(1, sizeof *async));

    *async = (struct async_connection){ .connection = connection, .leases = leases };
    pthread_cond_init(&async->moved, NULL);
    lease_server_describe(leases, connection->host->name, true, NULL);
    if (thread_start(&async->thread, run_connection, async, err))
        return async;
    free(async);
    return NULL;
}

static void await_phase(struct async_connection *async, enum phase phase, deadline_t deadline)
{
    while (async->phase < phase && (deadline == NEVER || deadline_left(deadline) > 0))
        thread_wait(&async->moved, &remotes_of(async)->lock, deadline);
}

static const struct json *ask_driver(struct async_connection *async, struct arena *arena,
                                     const struct json *request, struct picture *picture,
                                     struct error *err)
{
    size_t timeout_ms = 0;

    if (async->phase == PHASE_STARTING &&
        json_to_count(json_get(request, "timeout_ms"), &timeout_ms)) {
        const deadline_t deadline = deadline_in(timeout_ms);

        await_phase(async, PHASE_RUNNING, deadline);

        const deadline_t left = deadline_left(deadline);
        request =
            json_with(arena, request, "timeout_ms", json_size(arena, left > 0 ? (size_t)left : 0));
    }
    if (async->phase == PHASE_CLOSED)
        return json_copy(arena, async->last);
    if (async->phase == PHASE_STARTING || async->close_asked)
        return in_state(arena, async->close_asked ? "closing" : "connecting", NULL);
    return connection_ask(async->connection, arena, request, picture, err);
}

/* A replay at the wire needs these, and finds them in whichever answer has them. */
static const struct json *with_settings(struct async_connection *async, struct arena *arena,
                                        const struct json *answer)
{
    static const char *const keys[] = { "settings", "password_length" };

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (json_get(async->first, keys[i]))
            answer = json_with(arena, answer, keys[i],
                               json_copy(arena, json_get(async->first, keys[i])));
    }
    async->first = NULL;
    return answer;
}

const struct json *async_connection_ask(struct async_connection *async, struct arena *arena,
                                        const struct json *request, struct picture *picture,
                                        struct error *err)
{
    const struct remotes *remotes = remotes_of(async);
    const bool is_polling = remotes->outside.is_polling;

    if (text_equal(json_get_text(request, "op"), "close")) {
        async->close_asked = true;
        pthread_cond_broadcast(&async->moved);
        await_phase(async, PHASE_CLOSED, is_polling ? 0 : NEVER);
    }

    const struct json *answer = ask_driver(async, arena, request, picture, err);
    heed(async, answer);
    if (remotes->failure.status) {
        *err = remotes->failure;
        return NULL;
    }
    return answer && !is_polling ? with_settings(async, arena, answer) : answer;
}

void async_connection_end(struct async_connection *async)
{
    if (!async)
        return;
    pthread_mutex_lock(&remotes_of(async)->lock);
    async->abandoned = true;
    pthread_cond_broadcast(&async->moved);
    pthread_mutex_unlock(&remotes_of(async)->lock);
    pthread_join(async->thread, NULL);
    pthread_cond_destroy(&async->moved);
    arena_release(&async->arena);
    free(async);
}

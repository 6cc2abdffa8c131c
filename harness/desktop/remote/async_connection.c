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
    struct kept_host *host;
    struct lease_server *leases;
    pthread_t thread;
    pthread_cond_t moved;
    struct arena arena; /* The thread's. */

    enum phase phase;
    bool close_asked, abandoned;
    const struct json *first; /* The answer to `connect`, until the trace has its settings. */
    const struct json *last;  /* Once it is closed. */
};

static struct remotes *remotes_of(const struct async_connection *async_connection)
{
    return async_connection->connection->remotes;
}

static void move_to(struct async_connection *async_connection, enum phase phase)
{
    async_connection->phase = phase;
    pthread_cond_broadcast(&async_connection->moved);
}

static const struct json *in_state(struct arena *arena, const char *state, const char *error)
{
    return JSON_OBJECT(arena,
                       { "error", error ? json_string(arena, arena_strdup(arena, error)) : NULL },
                       { "state", json_string(arena, state) });
}

/* The window belongs to no connection, so what was typed is still there after a drop. */
static const struct json *power_on(struct async_connection *async_connection, struct error *err)
{
    struct kept_host *host = async_connection->host;
    struct arena *arena = &async_connection->arena;
    bool ready = false;

    if (!machine_power(host->machine, true, err) ||
        (host->needs_window && !machine_launch(host->machine, 0, WINDOW_TITLE, false, &ready, err)))
        return NULL;
    host->needs_window = false;
    lease_server_describe(async_connection->leases, host->name, true,
                          machine_console(arena, host->machine));

    const struct json *settings = machine_connection(arena, host->machine, false, NULL, err);
    if (!settings || json_get(settings, "width") || json_get(settings, "height"))
        return settings;
    settings = json_with(arena, settings, "width", json_size(arena, host->width));
    return json_with(arena, settings, "height", json_size(arena, host->height));
}

/* Learns from an answer whether the host can be reached. */
static void heed(struct async_connection *async_connection, const struct json *answer)
{
    struct error *failure = &remotes_of(async_connection)->failure;

    async_connection->host->reached |= json_is_true(json_get(answer, "steady"));
    if (json_get(answer, "error") && !async_connection->host->reached && !failure->status)
        (void)bad_surroundings(failure, "%s: %s", async_connection->host->name,
                               json_get_text(answer, "error"));
}

/* A run that gave up on a host that never answered must not be judged for it. */
static const struct json *hang_up(struct async_connection *async_connection, struct error *err)
{
    struct arena *arena = &async_connection->arena;
    const struct json *wait = JSON_OBJECT(arena, { "op", json_string(arena, "wait") },
                                          { "until", json_string(arena, "connected") });

    if (!async_connection->host->reached && !remotes_of(async_connection)->failure.status &&
        !connection_ask(async_connection->connection, arena, wait, NULL, err))
        return NULL;
    return connection_ask(async_connection->connection, arena,
                          JSON_OBJECT(arena, { "op", json_string(arena, "close") }), NULL, err);
}

/* The drivers are this thread's children, and would be signalled if it ended before them. */
static void *keep(void *context)
{
    struct async_connection *async_connection = context;
    pthread_mutex_t *lock = &remotes_of(async_connection)->lock;
    struct error err = { 0 };
    const struct json *settings = power_on(async_connection, &err);

    pthread_mutex_lock(lock);
    if (settings && !async_connection->abandoned)
        async_connection->first = connection_start(async_connection->connection,
                                                   &async_connection->arena, settings, &err);
    if (async_connection->first) {
        move_to(async_connection, PHASE_RUNNING);
        while (!async_connection->close_asked && !async_connection->abandoned)
            pthread_cond_wait(&async_connection->moved, lock);
        move_to(async_connection, PHASE_CLOSING);
        async_connection->last =
            async_connection->abandoned ? NULL : hang_up(async_connection, &err);
    }
    if (!async_connection->last)
        async_connection->last = in_state(&async_connection->arena, "closed", err.message);
    connection_end(async_connection->connection);
    heed(async_connection, async_connection->last);
    lease_server_describe(async_connection->leases, async_connection->host->name, false, NULL);
    move_to(async_connection, PHASE_CLOSED);
    pthread_mutex_unlock(lock);
    return NULL;
}

struct async_connection *async_connection_start(struct live_connection *connection,
                                                struct kept_host *host, struct lease_server *leases,
                                                struct error *err)
{
    struct async_connection *async_connection = calloc(1, sizeof *async_connection);

    if (!async_connection)
        out_of_memory();
    *async_connection =
        (struct async_connection){ .connection = connection, .host = host, .leases = leases };
    pthread_cond_init(&async_connection->moved, NULL);
    lease_server_describe(leases, host->name, true, NULL);
    if (thread_start(&async_connection->thread, keep, async_connection, err))
        return async_connection;
    free(async_connection);
    return NULL;
}

struct kept_host *async_connection_host(const struct async_connection *async_connection)
{
    return async_connection->host;
}

static void await_phase(struct async_connection *async_connection, enum phase phase,
                        deadline_t deadline)
{
    while (async_connection->phase < phase && (deadline == NEVER || deadline_left(deadline) > 0))
        thread_wait(&async_connection->moved, &remotes_of(async_connection)->lock, deadline);
}

static const struct json *ask_driver(struct async_connection *async_connection, struct arena *arena,
                                     const struct json *request, struct picture *picture,
                                     struct error *err)
{
    size_t timeout_ms = 0;

    if (async_connection->phase == PHASE_STARTING &&
        json_to_count(json_get(request, "timeout_ms"), &timeout_ms)) {
        const deadline_t deadline = deadline_in(timeout_ms);

        await_phase(async_connection, PHASE_RUNNING, deadline);

        const deadline_t left = deadline_left(deadline);
        request =
            json_with(arena, request, "timeout_ms", json_size(arena, left > 0 ? (size_t)left : 0));
    }
    if (async_connection->phase == PHASE_CLOSED)
        return json_copy(arena, async_connection->last);
    if (async_connection->phase == PHASE_STARTING || async_connection->close_asked)
        return in_state(arena, async_connection->close_asked ? "closing" : "connecting", NULL);
    return connection_ask(async_connection->connection, arena, request, picture, err);
}

/* A replay at the wire needs these, and finds them in whichever answer has them. */
static const struct json *with_settings(struct async_connection *async_connection,
                                        struct arena *arena, const struct json *answer)
{
    static const char *const keys[] = { "settings", "password_length" };

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (json_get(async_connection->first, keys[i]))
            answer = json_with(arena, answer, keys[i],
                               json_copy(arena, json_get(async_connection->first, keys[i])));
    }
    async_connection->first = NULL;
    return answer;
}

const struct json *async_connection_ask(struct async_connection *async_connection,
                                        struct arena *arena, const struct json *request,
                                        struct picture *picture, struct error *err)
{
    const struct remotes *remotes = remotes_of(async_connection);
    const bool rehearsing = remotes->outside.rehearsal != NULL;

    if (text_equal(json_get_text(request, "op"), "close")) {
        async_connection->close_asked = true;
        pthread_cond_broadcast(&async_connection->moved);
        await_phase(async_connection, PHASE_CLOSED, rehearsing ? 0 : NEVER);
    }

    const struct json *answer = ask_driver(async_connection, arena, request, picture, err);
    heed(async_connection, answer);
    if (remotes->failure.status) {
        *err = remotes->failure;
        return NULL;
    }
    return answer && !rehearsing ? with_settings(async_connection, arena, answer) : answer;
}

void async_connection_end(struct async_connection *async_connection)
{
    if (!async_connection)
        return;
    pthread_mutex_lock(&remotes_of(async_connection)->lock);
    async_connection->abandoned = true;
    pthread_cond_broadcast(&async_connection->moved);
    pthread_mutex_unlock(&remotes_of(async_connection)->lock);
    pthread_join(async_connection->thread, NULL);
    pthread_cond_destroy(&async_connection->moved);
    arena_release(&async_connection->arena);
    free(async_connection);
}

#include "tape/desktops/keeper.h"

#include <stdlib.h>

#include "base/json/edit.h"
#include "tape/thread.h"

#define WINDOW_TITLE "Notes"
#define NEVER INT64_MAX

enum phase {
    PHASE_STARTING,
    PHASE_RUNNING,
    PHASE_CLOSING,
    PHASE_CLOSED
};

struct keeper {
    struct live_connection *connection;
    struct kept_host *host;
    struct lease_desk *desk;
    pthread_t thread;
    pthread_cond_t moved;
    struct arena arena; /* The thread's. */

    enum phase phase;
    bool close_asked, abandoned;
    const struct json *first; /* The answer to `connect`, until the trace has its settings. */
    const struct json *last;  /* Once it is closed. */
};

static struct desktops *desktops_of(const struct keeper *keeper)
{
    return keeper->connection->desktops;
}

static void move_to(struct keeper *keeper, enum phase phase)
{
    keeper->phase = phase;
    pthread_cond_broadcast(&keeper->moved);
}

static const struct json *in_state(struct arena *arena, const char *state, const char *error)
{
    return JSON_OBJECT(arena,
                       { "error", error ? json_string(arena, arena_strdup(arena, error)) : NULL },
                       { "state", json_string(arena, state) });
}

/* The window belongs to no connection, so what was typed is still there after a drop. */
static const struct json *power_on(struct keeper *keeper, struct error *err)
{
    struct kept_host *host = keeper->host;
    struct arena *arena = &keeper->arena;
    bool ready = false;

    if (!machine_power(host->machine, true, err) ||
        (host->needs_window && !machine_launch(host->machine, 0, WINDOW_TITLE, false, &ready, err)))
        return NULL;
    host->needs_window = false;
    lease_desk_describe(keeper->desk, host->name, true, machine_console(arena, host->machine));

    const struct json *settings = machine_connection(arena, host->machine, false, NULL, err);
    if (!settings || json_get(settings, "width") || json_get(settings, "height"))
        return settings;
    settings = json_with(arena, settings, "width", json_size(arena, host->width));
    return json_with(arena, settings, "height", json_size(arena, host->height));
}

/* Learns from an answer whether the host can be reached. */
static void heed(struct keeper *keeper, const struct json *answer)
{
    struct error *failure = &desktops_of(keeper)->failure;

    keeper->host->reached |= json_is_true(json_get(answer, "steady"));
    if (json_get(answer, "error") && !keeper->host->reached && !failure->status)
        (void)bad_surroundings(failure, "%s: %s", keeper->host->name,
                               json_get_text(answer, "error"));
}

/* A run that gave up on a host that never answered must not be judged for it. */
static const struct json *hang_up(struct keeper *keeper, struct error *err)
{
    struct arena *arena = &keeper->arena;
    const struct json *wait = JSON_OBJECT(arena, { "op", json_string(arena, "wait") },
                                          { "until", json_string(arena, "connected") });

    if (!keeper->host->reached && !desktops_of(keeper)->failure.status &&
        !connection_ask(keeper->connection, arena, wait, NULL, err))
        return NULL;
    return connection_ask(keeper->connection, arena,
                          JSON_OBJECT(arena, { "op", json_string(arena, "close") }), NULL, err);
}

/* The drivers are this thread's children, and would be signalled if it ended before them. */
static void *keep(void *context)
{
    struct keeper *keeper = context;
    pthread_mutex_t *lock = &desktops_of(keeper)->lock;
    struct error err = { 0 };
    const struct json *settings = power_on(keeper, &err);

    pthread_mutex_lock(lock);
    if (settings && !keeper->abandoned)
        keeper->first = connection_start(keeper->connection, &keeper->arena, settings, &err);
    if (keeper->first) {
        move_to(keeper, PHASE_RUNNING);
        while (!keeper->close_asked && !keeper->abandoned)
            pthread_cond_wait(&keeper->moved, lock);
        move_to(keeper, PHASE_CLOSING);
        keeper->last = keeper->abandoned ? NULL : hang_up(keeper, &err);
    }
    if (!keeper->last)
        keeper->last = in_state(&keeper->arena, "closed", err.message);
    connection_end(keeper->connection);
    heed(keeper, keeper->last);
    lease_desk_describe(keeper->desk, keeper->host->name, false, NULL);
    move_to(keeper, PHASE_CLOSED);
    pthread_mutex_unlock(lock);
    return NULL;
}

struct keeper *keeper_start(struct live_connection *connection, struct kept_host *host,
                            struct lease_desk *desk, struct error *err)
{
    struct keeper *keeper = calloc(1, sizeof *keeper);

    if (!keeper)
        out_of_memory();
    *keeper = (struct keeper){ .connection = connection, .host = host, .desk = desk };
    pthread_cond_init(&keeper->moved, NULL);
    lease_desk_describe(desk, host->name, true, NULL);
    if (thread_start(&keeper->thread, keep, keeper, err))
        return keeper;
    free(keeper);
    return NULL;
}

struct kept_host *keeper_host(const struct keeper *keeper)
{
    return keeper->host;
}

static void await_phase(struct keeper *keeper, enum phase phase, deadline_t deadline)
{
    while (keeper->phase < phase && (deadline == NEVER || deadline_left(deadline) > 0))
        thread_wait(&keeper->moved, &desktops_of(keeper)->lock, deadline);
}

static const struct json *ask_driver(struct keeper *keeper, struct arena *arena,
                                     const struct json *request, struct picture *picture,
                                     struct error *err)
{
    size_t timeout_ms = 0;

    if (keeper->phase == PHASE_STARTING &&
        json_to_count(json_get(request, "timeout_ms"), &timeout_ms)) {
        const deadline_t deadline = deadline_in(timeout_ms);

        await_phase(keeper, PHASE_RUNNING, deadline);

        const deadline_t left = deadline_left(deadline);
        request =
            json_with(arena, request, "timeout_ms", json_size(arena, left > 0 ? (size_t)left : 0));
    }
    if (keeper->phase == PHASE_CLOSED)
        return json_copy(arena, keeper->last);
    if (keeper->phase == PHASE_STARTING || keeper->close_asked)
        return in_state(arena, keeper->close_asked ? "closing" : "connecting", NULL);
    return connection_ask(keeper->connection, arena, request, picture, err);
}

/* A replay at the wire needs these, and finds them in whichever answer has them. */
static const struct json *with_settings(struct keeper *keeper, struct arena *arena,
                                        const struct json *answer)
{
    static const char *const keys[] = { "settings", "password_length" };

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (json_get(keeper->first, keys[i]))
            answer = json_with(arena, answer, keys[i],
                               json_copy(arena, json_get(keeper->first, keys[i])));
    }
    keeper->first = NULL;
    return answer;
}

const struct json *keeper_ask(struct keeper *keeper, struct arena *arena,
                              const struct json *request, struct picture *picture,
                              struct error *err)
{
    const struct desktops *desktops = desktops_of(keeper);
    const bool rehearsing = desktops->outside.rehearsal != NULL;

    if (text_equal(json_get_text(request, "op"), "close")) {
        keeper->close_asked = true;
        pthread_cond_broadcast(&keeper->moved);
        await_phase(keeper, PHASE_CLOSED, rehearsing ? 0 : NEVER);
    }

    const struct json *answer = ask_driver(keeper, arena, request, picture, err);
    heed(keeper, answer);
    if (desktops->failure.status) {
        *err = desktops->failure;
        return NULL;
    }
    return answer && !rehearsing ? with_settings(keeper, arena, answer) : answer;
}

void keeper_end(struct keeper *keeper)
{
    if (!keeper)
        return;
    pthread_mutex_lock(&desktops_of(keeper)->lock);
    keeper->abandoned = true;
    pthread_cond_broadcast(&keeper->moved);
    pthread_mutex_unlock(&desktops_of(keeper)->lock);
    pthread_join(keeper->thread, NULL);
    pthread_cond_destroy(&keeper->moved);
    arena_release(&keeper->arena);
    free(keeper);
}

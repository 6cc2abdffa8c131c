#include "tape/desktops/shared.h"

#include "base/json/edit.h"

void shared_add(struct shared *shared, struct kept_host host)
{
    *ARENA_PUSH(&shared->arena, shared->hosts, shared->count) = host;
}

static struct lease_desk *desk_of(struct shared *shared)
{
    struct texts names = { 0 };

    if (shared->desk)
        return shared->desk;
    for (size_t i = 0; i < shared->count; i++)
        texts_add(&shared->arena, &names, shared->hosts[i].name);
    return shared->desk = lease_desk_open(names);
}

/* Waits for the request's `at_ms`. Returns whether a person has come since its `takes`. */
static bool await_turn(struct shared *shared, const char *host, const struct json *request)
{
    struct lease_desk *desk = desk_of(shared);
    size_t at_ms = 0;
    size_t takes = 0;

    if (!json_to_count(json_get(request, "takes"), &takes))
        return false;
    if (!json_to_count(json_get(request, "at_ms"), &at_ms))
        return lease_desk_await(desk, host, takes, 0);
    pthread_mutex_unlock(&shared->desktops->lock);

    const bool taken = lease_desk_await(desk, host, takes, shared->epoch + (deadline_t)at_ms);
    pthread_mutex_lock(&shared->desktops->lock);
    return taken;
}

/* The host of the call that had the head start is busy for the last time. */
static const struct json *list_busy(struct shared *shared, struct arena *arena)
{
    const struct head_start *head = shared->desktops->head;
    const struct json *busy = NULL;

    for (struct kept_host *host = shared->hosts; host < shared->hosts + shared->count; host++) {
        if (host->busy)
            busy = json_with(arena, busy, arena_strdup(arena, host->name), &json_true);
        if (head && !shared->desktops->outside.rehearsal &&
            (!*head->machine || text_equal(head->machine, host->name)))
            host->busy = false;
    }
    return busy;
}

static const struct json *tell_head_start(struct head_start *head, struct arena *arena, size_t now)
{
    if (!head)
        return NULL;
    if (!head->begun)
        head->since_ms = now;
    head->begun = true;
    return JSON_OBJECT(arena, { "sent", json_size(arena, head->sent) },
                       { "settled", json_bool(head->settled) },
                       { "since_ms", json_size(arena, head->since_ms) });
}

const struct json *shared_clock(struct shared *shared, struct arena *arena,
                                const struct json *request)
{
    await_turn(shared, json_get_text(request, "machine"), request);

    const size_t now = (size_t)(deadline_in(0) - shared->epoch);
    return JSON_OBJECT(arena, { "ahead", tell_head_start(shared->desktops->head, arena, now) },
                       { "busy", list_busy(shared, arena) }, { "now_ms", json_size(arena, now) },
                       { "people", lease_desk_people(desk_of(shared), arena) });
}

bool shared_connect(struct shared *shared, struct live_connection *connection, struct error *err)
{
    struct kept_host *host = shared->hosts;

    while (host->machine != connection->machine)
        host++;
    connection->keeper = keeper_start(connection, host, desk_of(shared), err);
    return connection->keeper != NULL;
}

const struct json *shared_ask(struct shared *shared, struct arena *arena, struct keeper *keeper,
                              const struct json *request, struct picture *picture,
                              struct error *err)
{
    struct head_start *rehearsal = shared->desktops->outside.rehearsal;
    struct kept_host *host = keeper_host(keeper);
    const char *op = json_get_text(request, "op");

    if (rehearsal && (text_equal(op, "input") || text_equal(op, "close")))
        host->busy = rehearsal->committed = true;
    if (await_turn(shared, host->name, request))
        return JSON_OBJECT(arena, { "superseded", &json_true }, { "unsent", &json_true });
    return keeper_ask(keeper, arena, request, picture, err);
}

void shared_close(struct shared *shared)
{
    lease_desk_close(shared->desk);
    arena_release(&shared->arena);
}

#include "desktop/remote/shared.h"

#include "base/json/edit.h"

void shared_add(struct shared *shared, struct kept_host host)
{
    *ARENA_PUSH(&shared->arena, shared->hosts, shared->count) = host;
}

static struct lease_server *lease_server_of(struct shared *shared)
{
    struct texts names = { 0 };

    if (shared->leases)
        return shared->leases;
    for (size_t i = 0; i < shared->count; i++)
        texts_add(&shared->arena, &names, shared->hosts[i].name);
    return shared->leases = lease_server_open(names);
}

/* Waits for the request's `at_ms`. Returns whether a person has come since its `takes`. */
static bool await_turn(struct shared *shared, const char *host, const struct json *request)
{
    struct lease_server *leases = lease_server_of(shared);
    size_t at_ms = 0;
    size_t takes = 0;

    if (!json_to_count(json_get(request, "takes"), &takes))
        return false;
    if (!json_to_count(json_get(request, "at_ms"), &at_ms))
        return lease_server_await(leases, host, takes, 0);
    pthread_mutex_unlock(&shared->remotes->lock);

    const bool taken = lease_server_await(leases, host, takes, shared->epoch + (deadline_t)at_ms);
    pthread_mutex_lock(&shared->remotes->lock);
    return taken;
}

/* The host of the call that had the head start is busy for the last time. */
static const struct json *list_busy(struct shared *shared, struct arena *arena)
{
    const struct call_progress *head = shared->remotes->head;
    const struct json *busy = NULL;

    for (struct kept_host *host = shared->hosts; host < shared->hosts + shared->count; host++) {
        if (host->busy)
            busy = json_with(arena, busy, arena_strdup(arena, host->name), &json_true);
        if (head && !shared->remotes->outside.rehearsal &&
            (!*head->machine || text_equal(head->machine, host->name)))
            host->busy = false;
    }
    return busy;
}

static const struct json *tell_head_start(struct call_progress *head, struct arena *arena,
                                          size_t now)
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
    return JSON_OBJECT(arena, { "ahead", tell_head_start(shared->remotes->head, arena, now) },
                       { "busy", list_busy(shared, arena) }, { "now_ms", json_size(arena, now) },
                       { "people", lease_server_people(lease_server_of(shared), arena) });
}

bool shared_connect(struct shared *shared, struct live_connection *connection, struct error *err)
{
    struct kept_host *host = shared->hosts;

    while (host->machine != connection->machine)
        host++;
    connection->async_connection =
        async_connection_start(connection, host, lease_server_of(shared), err);
    return connection->async_connection != NULL;
}

const struct json *shared_ask(struct shared *shared, struct arena *arena,
                              struct async_connection *async_connection, const struct json *request,
                              struct picture *picture, struct error *err)
{
    struct call_progress *rehearsal = shared->remotes->outside.rehearsal;
    struct kept_host *host = async_connection_host(async_connection);
    const char *op = json_get_text(request, "op");

    if (rehearsal && (text_equal(op, "input") || text_equal(op, "close")))
        host->busy = rehearsal->committed = true;
    if (await_turn(shared, host->name, request))
        return JSON_OBJECT(arena, { "superseded", &json_true }, { "unsent", &json_true });
    return async_connection_ask(async_connection, arena, request, picture, err);
}

void shared_close(struct shared *shared)
{
    lease_server_close(shared->leases);
    arena_release(&shared->arena);
}

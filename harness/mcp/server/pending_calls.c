#include "mcp/server/pending_calls.h"

#include <stdlib.h>

#define LONGEST_NAP_MS 100

static bool lanes_cross(const char *a, const char *b)
{
    return a && b && (!*a || !*b || text_equal(a, b));
}

static bool is_behind_another(const struct ticket *ticket)
{
    for (const struct ticket *it = ticket->client->pending; it && it != ticket; it = it->next) {
        if (lanes_cross(it->lane, ticket->lane))
            return true;
    }
    return false;
}

static struct ticket draw_up(struct client *client, const char *uri, const struct json *payload)
{
    struct ticket ticket = { .client = client };
    struct arena *arena = &ticket.arena;

    ticket.call = (struct trace_call){ .uri = arena_strdup(arena, uri),
                                       .payload = json_copy(arena, payload) };
    ticket.lane = run_lane(client_run(client), arena, ticket.call);
    return ticket;
}

struct ticket *ticket_take(struct client *client, const char *uri, const struct json *payload)
{
    if (!client_run(client) || !run_has_lanes(client_run(client)))
        return NULL;

    struct ticket drawn = draw_up(client, uri, payload);
    if (!drawn.lane) {
        arena_release(&drawn.arena);
        return NULL;
    }

    struct ticket **end = &client->pending;
    while (*end)
        end = &(*end)->next;
    *end = malloc(sizeof **end);
    if (!*end)
        out_of_memory();
    **end = drawn;
    return *end;
}

bool ticket_is_ready(struct ticket *ticket)
{
    if (ticket->ready || ticket_patience(ticket, -1) != 0)
        return ticket->ready;

    struct run *run = client_run(ticket->client);
    if (!ticket->started)
        run_start_task(run, &ticket->arena, ticket->call, &ticket->task);
    ticket->started = true;

    /* A person who takes over must not have to wait out the pause after a character. */
    const size_t due_ms = run_poll_task(run, &ticket->task);
    ticket->due = deadline_in(due_ms < LONGEST_NAP_MS ? due_ms : LONGEST_NAP_MS);
    return ticket->ready = due_ms == 0;
}

int ticket_patience(const struct ticket *ticket, int patience)
{
    if (ticket->ready)
        return 0;
    if (is_behind_another(ticket))
        return patience;

    const deadline_t left = ticket->due - deadline_in(0);
    if (left <= 0)
        return 0;
    return patience >= 0 && patience < left ? patience : (int)left;
}

void ticket_release(struct ticket *ticket)
{
    if (!ticket)
        return;
    if (ticket->client) {
        struct ticket **link = &ticket->client->pending;

        while (*link != ticket)
            link = &(*link)->next;
        *link = ticket->next;
    }
    arena_release(&ticket->arena);
    free(ticket);
}

bool pending_is_in_the_way(const struct client *client, const char *uri, const struct json *payload)
{
    struct arena arena = { 0 };
    const struct trace_call call = { .uri = uri, .payload = payload };
    bool crosses = false;

    for (const struct ticket *it = client->pending; it && !crosses; it = it->next)
        crosses =
            it->task.committed && lanes_cross(it->lane, run_lane(client_run(client), &arena, call));
    arena_release(&arena);
    return crosses;
}

static void finish_if_begun(struct ticket *ticket)
{
    struct error printed;

    if (ticket->client && ticket->task.committed)
        client_call_with(ticket->client, &ticket->task, ticket->call.uri, ticket->call.payload,
                         &printed);
}

void ticket_abandon(struct ticket *ticket)
{
    if (ticket)
        finish_if_begun(ticket);
    ticket_release(ticket);
}

void pending_clear(struct client *client)
{
    for (struct ticket *ticket; (ticket = client->pending);) {
        finish_if_begun(ticket);
        client->pending = ticket->next;
        ticket->client = NULL;
        ticket->ready = true;
    }
}

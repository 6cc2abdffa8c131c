#include "mcp/server/http/clients.h"

#include <stdio.h>

struct visitor *visitor_of_session(struct visitors *visitors, const char *session)
{
    for (struct visitor *it = visitors->all; it < visitors->all + LIMIT_VISITORS; it++) {
        if (it->present && *session && text_equal(it->session.hex, session))
            return it;
    }
    return NULL;
}

struct visitor *visitor_named(struct visitors *visitors, const char *name)
{
    for (struct visitor *it = visitors->all; it < visitors->all + LIMIT_VISITORS; it++) {
        if (it->present && !*it->session.hex && text_equal(it->client.name, name))
            return it;
    }
    return NULL;
}

struct visitor *visitor_add(struct visitors *visitors, const char *name)
{
    struct visitor *place = NULL;

    for (struct visitor *it = visitors->all; it < visitors->all + LIMIT_VISITORS; it++) {
        if (client_is_active(&it->client))
            continue;
        if (!it->present) {
            place = it;
            break;
        }
        if (!place || it->client.heard_at < place->client.heard_at)
            place = it;
    }
    if (place) {
        playhead_release(&place->client.playhead);
        *place = (struct visitor){ .present = true, .client.server = visitors->server };
        snprintf(place->client.name, sizeof place->client.name, "%s", name);
        client_touch(&place->client);
    }
    return place;
}

struct visitor *visitor_claim(struct visitors *visitors, const char *name)
{
    struct visitor *visitor = visitor_named(visitors, name);

    return visitor ? visitor : visitor_add(visitors, name);
}

void visitor_leave(struct visitor *visitor, const char *why)
{
    /* A session is over at once, but a call that comes for a name meanwhile begins its next run. */
    visitor->present = !*visitor->session.hex;
    client_end_run(&visitor->client, why);
    visitor->present &= client_is_active(&visitor->client);
}

/* A request may have come since this job was added. */
static void leave_if_idle(void *context)
{
    struct visitor *visitor = context;

    if (client_patience(&visitor->client) == 0)
        visitor_leave(visitor, "idle");
}

int visitors_end_idle(struct visitors *visitors)
{
    int soonest = -1;

    for (struct visitor *it = visitors->all; it < visitors->all + LIMIT_VISITORS; it++) {
        const int patience = it->present ? client_patience(&it->client) : -1;

        if (patience == 0)
            workers_add(&visitors->server->workers, leave_if_idle, it);
        else if (patience > 0 && (soonest < 0 || patience < soonest))
            soonest = patience;
    }
    return soonest;
}

static void cut_off(void *client)
{
    client_cut_off(client);
}

void visitors_cut_off(struct visitors *visitors)
{
    for (struct visitor *it = visitors->all; it < visitors->all + LIMIT_VISITORS; it++) {
        if (it->present)
            workers_add(&visitors->server->workers, cut_off, &it->client);
    }
}

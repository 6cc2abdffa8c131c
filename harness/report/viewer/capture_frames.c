#include "report/viewer/capture_frames.h"

#include "analysis/export/frames/vnc.h"

/* The error's own words name a path, which would make the page differ between machines. */
#define NO_DRIVER "The driver deskproof-film is missing or failed, so the packets give no picture."

struct take {
    struct image_cache *images;
    struct shot *shots;
    const struct peer *peer;
    const struct moment *next;       /* The connection's first that has no shot yet. */
    const struct moment *last_began; /* The first that has the latest screen. */
    const char *label;
};

static void shoot(struct take *take, const struct json *picture, const char *missing)
{
    take->shots[take->next->index] =
        (struct shot){ take->label, picture, picture ? NULL : missing };
    take->next = take->next->next;
}

/* The last screen of a connection that was left open shows what it was left at. */
static bool matters(const struct take *take)
{
    return take->next->failure_count > 0 || (!take->next->next && !take->peer->ended);
}

static bool watch(void *context, struct showing showing, __attribute__((unused)) struct error *err)
{
    struct take *take = context;
    struct image_cache *images = take->images;
    const struct json *index = NULL;

    while (take->next && take->next->last_line < showing.since)
        shoot(take, NULL, "None yet.");
    take->last_began = take->next;
    while (take->next && (!showing.until || take->next->last_line < showing.until)) {
        if (!index && images_has_room(images, matters(take)))
            index = images_add(images, picture_to_json(images->arena, showing.picture),
                               showing.picture);
        shoot(take, index, OVER_BUDGET);
    }
    return true;
}

static bool may_have_screens(const struct connection *connection)
{
    return connection->protocol && text_equal(connection->protocol, "vnc") && connection->width > 0;
}

static bool has_failure(const struct peer *peer)
{
    const struct moment *moment = peer->opened;

    while (moment && moment->failure_count == 0)
        moment = moment->next;
    return moment != NULL;
}

/* Gives why the rest of the connection's moments have no screen. */
static const char *film_strand(const struct timeline *timeline, const struct strand *strand,
                               struct take *take)
{
    struct arena *arena = timeline->arena;
    const char *stopped = NULL;
    struct error why;

    if (!may_have_screens(strand->connection))
        return "Only unencrypted VNC, captured from its handshake on, gives pictures.";
    if (!images_has_room(take->images, has_failure(take->peer)))
        return OVER_BUDGET;
    /* Starting the driver takes time too, even if no picture comes of it. */
    take->images->looks++;
    if (!vnc_show_screens(arena, timeline->trace, strand, (struct audience){ watch, take },
                          &stopped, &why))
        return NO_DRIVER;
    if (!stopped)
        return NULL;
    if (take->next)
        return arena_printf(arena, "No picture: %s.", stopped);
    for (const struct moment *it = take->last_began; it; it = it->next) {
        if (take->shots[it->index].picture)
            take->shots[it->index].missing = arena_printf(arena, "This is the last: %s.", stopped);
    }
    return NULL;
}

void film_capture(const struct timeline *timeline, struct image_cache *images, struct shot *shots)
{
    const struct strands strands = strands_of(timeline->arena, timeline->trace, 0);
    bool any = false;

    for (size_t i = 0; i < strands.count; i++)
        any |= may_have_screens(strands.items[i].connection);
    for (size_t i = 0; any && i < strands.count; i++) {
        const size_t conn = strands.items[i].connection->conn;
        const struct peer *peer = timeline_peer(timeline, conn);

        if (!peer)
            continue;

        struct take take = {
            images, shots,
            peer,   peer->opened,
            NULL,   arena_printf(timeline->arena, "conn %zu, decoded from its packets", conn)
        };
        const char *missing = film_strand(timeline, &strands.items[i], &take);
        while (take.next)
            shoot(&take, NULL, missing);
    }
}

#include "report/viewer/lanes.h"

#include "trace/traffic.h"

/* Where a state keeps things of one kind. */
struct resource {
    const char *kind;
    const char *check;  /* That fails if one is left. */
    const char *holder; /* A field of the state. */
    bool many;          /* The holder has them by id; else it is the only one. */
    const char *part;   /* If it is only this field of what is held. */
    const char *about;  /* The field that tells one from another. */
};

static const struct resource resources[] = {
    { "session", "no-session-left", "sessions", true, NULL, "vm" },
    { "session", "no-session-left", "session", false, NULL, "" },
    { "view", "no-view-left", "views", true, NULL, "session" },
    { "limb", "no-limb-left", "limbs", true, NULL, "" },
    { "lease", "no-lease-left", "limbs", true, "lease", "" },
    { "draft", "no-draft-left", "email", false, "draft", "to" },
};

struct lane {
    const char *kind;
    const char *check;
    const char *name;
    const char *about;
    bool alone;
    const struct row *from;
    const struct row *to; /* NULL while it is open. */
};

struct lanes {
    struct arena *arena;
    struct lane *items;
    size_t count;
    struct table open[COUNT_OF(resources)]; /* By id, one more than the index; 0 once closed. */
};

static void follow_one(struct lanes *lanes, const struct resource *resource, const char *id,
                       const struct json *state, const struct row *row)
{
    const struct json *holder = json_get(state, resource->holder);
    const struct json *held = resource->many ? json_get(holder, id) : holder;
    const struct json *thing = resource->part ? json_get(held, resource->part) : held;
    const bool is_open = json_is_set(thing) && !json_equal(json_get(thing, "held"), &json_false);
    size_t *place = table_at(lanes->arena, &lanes->open[resource - resources], id);

    if (*place && !is_open) {
        lanes->items[*place - 1].to = row;
        *place = 0;
    } else if (!*place && is_open) {
        *ARENA_PUSH(lanes->arena, lanes->items, lanes->count) =
            (struct lane){ .kind = resource->kind,
                           .check = resource->check,
                           .name = resource->many ? id : json_text(thing),
                           .about = json_get_text(thing, resource->about),
                           .alone = !resource->many,
                           .from = row };
        *place = lanes->count;
    }
}

/* Looks at each thing that `holder` has, as it is in `state`. */
static void follow_all(struct lanes *lanes, const struct resource *resource,
                       const struct json *holder, const struct json *state, const struct row *row)
{
    if (!resource->many) {
        follow_one(lanes, resource, "", state, row);
    } else if (json_is(holder, JSON_OBJECT)) {
        JSON_EACH (it, holder)
            follow_one(lanes, resource, it.key, state, row);
    }
}

/* Only what the patch names is looked at, so that a step costs no more than its changes. */
static void follow_patch(struct lanes *lanes, struct patch patch, const struct json *state,
                         const struct row *row)
{
    for (size_t i = 0; i < patch.count; i++) {
        const struct change *change = &patch.changes[i];

        for (const struct resource *it = resources; it < resources + COUNT_OF(resources); it++) {
            if (!pointer_within(change->path, POINTER(it->holder)))
                continue;
            if (it->many && change->path.depth > 1) {
                follow_one(lanes, it, change->path.keys[1], state, row);
            } else {
                follow_all(lanes, it, change->old, state, row);
                follow_all(lanes, it, change->value, state, row);
            }
        }
    }
}

static void follow_state(struct lanes *lanes, const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    const struct json *first = trace_first_state(trace);

    for (const struct resource *it = resources; it < resources + COUNT_OF(resources); it++)
        follow_all(lanes, it, json_get(first, it->holder), first, timeline->rows[0]);
    for (size_t i = 0; i < trace->step_count; i++) {
        const struct trace_step *step = &trace->steps[i];

        follow_patch(lanes, step->prior, step->before, timeline_step(timeline, i));
        follow_patch(lanes, step->patch, step->after, timeline_step(timeline, i));
    }
}

static const char *describe_connection(struct arena *arena, const struct connection *connection)
{
    if (!connection)
        return "";
    return text_trim(arena,
                     arena_printf(arena, "%s %s", connection->protocol ? connection->protocol : "",
                                  connection->server ? connection->server : ""));
}

static void add_connections(struct lanes *lanes, const struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->peer_count; i++) {
        const struct peer *peer = timeline->peers[i];

        *ARENA_PUSH(lanes->arena, lanes->items, lanes->count) = (struct lane){
            .kind = "conn",
            .check = "no-connection-left",
            .name = text_numbered(lanes->arena, "", peer->conn),
            .about = describe_connection(lanes->arena,
                                         traffic_find(timeline->trace->traffic, peer->conn)),
            .from = peer->opened,
            .to = peer->ended,
        };
    }
}

static bool fails(const struct row *row, const char *check)
{
    for (size_t i = 0; i < row->failure_count; i++) {
        if (text_equal(row->failures[i].check, check))
            return true;
    }
    return false;
}

/* A leak is blamed on the step that opened it. The only one of its kind may have been replaced
 * since, and one that was there from the start is blamed on no step. */
static const char *fate_of(const struct timeline *timeline, const struct lane *lane)
{
    if (lane->to && lane->to->kind != ROW_CLEANUP)
        return "closed";

    bool leaked = fails(lane->from->kind == ROW_START ? timeline->end : lane->from, lane->check);
    for (size_t i = lane->from->index; lane->alone && i < timeline->count; i++)
        leaked |= fails(timeline->rows[i], lane->check);
    return leaked ? "leaked" : "open";
}

const struct json *lanes_of(const struct timeline *timeline)
{
    struct arena *arena = timeline->arena;
    struct lanes lanes = { .arena = arena };
    struct json_builder list = { 0 };

    follow_state(&lanes, timeline);
    add_connections(&lanes, timeline);
    for (size_t i = 0; i < lanes.count; i++) {
        const struct lane *lane = &lanes.items[i];

        json_build(arena, &list, NULL,
                   JSON_OBJECT(arena, { "kind", json_string(arena, lane->kind) },
                               { "name", json_string(arena, text_clip(arena, lane->name, 80)) },
                               { "about", json_string(arena, text_clip(arena, lane->about, 80)) },
                               { "from", json_size(arena, lane->from->index) },
                               { "to", lane->to ? json_size(arena, lane->to->index) : NULL },
                               { "fate", json_string(arena, fate_of(timeline, lane)) }));
    }
    return json_built_array(arena, list);
}

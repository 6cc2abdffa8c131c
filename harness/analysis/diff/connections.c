#include "analysis/diff/connections.h"

#include "analysis/diff/actions.h"
#include "base/json/edit.h"
#include "base/json/write.h"

static const struct traffic *traffic_of(const struct differ *differ, size_t side)
{
    return differ->diff.traces[side]->traffic;
}

/* An RDP or WebSocket client says goodbye first, and then the two sides race to hang up. */
static bool ends_may_race(const struct traffic *traffic)
{
    for (size_t i = 0; i < traffic->count; i++) {
        const struct connection *connection = traffic->connections[i];

        if (connection->websocket ||
            (connection->protocol && !text_equal(connection->protocol, "vnc")))
            return true;
    }
    return false;
}

static const struct json *outcome_of(struct arena *arena, const struct connection *connection,
                                     bool exact)
{
    const char *end = !connection->ended ? "open" : exact && connection->reset ? "reset" : "closed";
    const char *side = side_name(connection->ended_by);

    return JSON_OBJECT(arena, { "end", json_string(arena, end) },
                       { "ended_by", json_string(arena, exact && connection->ended ? side : NULL) },
                       { "login_failed", json_bool(connection->login_failed) },
                       { "refused", json_string(arena, connection->refusal) });
}

/* Either place may be UNPAIRED. */
static void enter(struct differ *differ, const size_t places[2])
{
    differ_enter(differ, SECTION_CONNECTION, NO_STEP, NO_STEP);
    for (size_t side = 0; side < 2; side++) {
        if (places[side] == UNPAIRED)
            continue;

        const struct connection *connection = traffic_of(differ, side)->connections[places[side]];
        differ->place.conns[side] = connection->conn;
        differ->place.steps[side] =
            connection->ended ? connection->ended_step : connection->opened_step;
    }
}

static void compare_pair(struct differ *differ, const struct json *a, const struct json *b)
{
    struct arena *arena = differ->arena;

    if (a && b)
        compare_fields(differ, POINTER("input"), json_get(a, "input"), json_get(b, "input"));
    compare_fields(differ, POINTER("connection"), a && b ? json_without(arena, a, "input") : a,
                   a && b ? json_without(arena, b, "input") : b);
}

static void compare_aligned(struct differ *differ, const struct alignment *alignment,
                            const struct json **const facts[2])
{
    for (struct aligned_row row = { 0 }; alignment_next(alignment, &row);) {
        const size_t *places = row.places;

        enter(differ, places);
        compare_pair(differ, places[0] == UNPAIRED ? NULL : facts[0][places[0]],
                     places[1] == UNPAIRED ? NULL : facts[1][places[1]]);
    }
}

static struct alignment unaligned(const struct differ *differ)
{
    return alignment_new(differ->arena, traffic_of(differ, 0)->count, traffic_of(differ, 1)->count);
}

void compare_run_connections(struct differ *differ)
{
    const struct alignment *steps = &differ->diff.steps;
    const bool exact =
        !ends_may_race(traffic_of(differ, 0)) && !ends_may_race(traffic_of(differ, 1));
    struct alignment alignment = unaligned(differ);
    const struct json **facts[2];
    uint64_t *keys[2];

    for (size_t side = 0; side < 2; side++) {
        const struct traffic *traffic = traffic_of(differ, side);

        facts[side] = ARENA_ARRAY(differ->arena, const struct json *, traffic->count);
        keys[side] = ARENA_ARRAY(differ->arena, uint64_t, traffic->count);
        for (size_t i = 0; i < traffic->count; i++) {
            const size_t step = traffic->connections[i]->opened_step;

            facts[side][i] = outcome_of(differ->arena, traffic->connections[i], exact);
            keys[side][i] = side == 1 && step < steps->counts[1] ? steps->partners[1][step] : step;
        }
    }
    align_by_keys(&alignment, keys);
    compare_aligned(differ, &alignment, facts);
}

static const struct json *captured_facts(struct arena *arena, const struct connection *connection,
                                         const struct json *input)
{
    const bool readable = !connection->flows[SIDE_CLIENT].why || json_count(input) > 0;
    const struct json *facts = outcome_of(arena, connection, true);

    facts = json_with(arena, facts, "readable", json_bool(readable));
    facts = json_with(arena, facts, "width", json_size(arena, connection->width));
    facts = json_with(arena, facts, "height", json_size(arena, connection->height));
    return json_with(arena, facts, "input", input);
}

void compare_captured_connections(struct differ *differ)
{
    struct arena *arena = differ->arena;
    struct alignment alignment = unaligned(differ);
    const struct json **facts[2];
    uint64_t *keys[3][2]; /* All that is known of each; its input; and nothing. */

    for (size_t side = 0; side < 2; side++) {
        const struct traffic *traffic = traffic_of(differ, side);

        facts[side] = actions_of(arena, differ->diff.traces[side], ACTIONS_BY_CONNECTION);
        for (size_t level = 0; level < COUNT_OF(keys); level++)
            keys[level][side] = ARENA_ARRAY(arena, uint64_t, traffic->count);
        for (size_t i = 0; i < traffic->count; i++) {
            keys[1][side][i] = hash_key(json_to_text(arena, facts[side][i]));
            facts[side][i] = captured_facts(arena, traffic->connections[i], facts[side][i]);
            keys[0][side][i] = hash_key(json_to_text(arena, facts[side][i]));
        }
    }
    for (size_t level = 0; level < COUNT_OF(keys); level++)
        align_by_keys(&alignment, keys[level]);
    compare_aligned(differ, &alignment, facts);
}

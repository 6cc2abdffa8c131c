/* Ids tell like calls apart, but after an extra step they may all have shifted. So the steps are
 * aligned in up to three ways, and the one that leaves the least to explain is taken. */
#include "analysis/diff/pairing.h"

#include "base/json/write.h"
#include "engine/reference.h"

struct pairing {
    struct arena *arena;
    const struct trace *const *traces;
    const struct lineage *const *lineages;
    uint64_t *routes[2];
    uint64_t *literal[2];   /* Each call as it is written. */
    uint64_t *anonymous[2]; /* And without its ids. */
};

static uint64_t mix(uint64_t a, uint64_t b)
{
    return (a ^ a >> 29) * 0x9e3779b97f4a7c15 + b;
}

static const struct json *without_ids(struct arena *arena, const struct json *payload,
                                      const struct lineage *lineage)
{
    for (size_t i = 0; i < lineage->use_count; i++)
        payload = payload_with(arena, payload, lineage->uses[i].argument, &json_null);
    return payload;
}

static void make_keys(struct pairing *pairing, size_t side)
{
    const struct trace *trace = pairing->traces[side];
    struct arena scratch = { 0 };

    pairing->routes[side] = ARENA_ARRAY(pairing->arena, uint64_t, trace->step_count);
    pairing->literal[side] = ARENA_ARRAY(pairing->arena, uint64_t, trace->step_count);
    pairing->anonymous[side] = ARENA_ARRAY(pairing->arena, uint64_t, trace->step_count);
    for (size_t i = 0; i < trace->step_count; i++) {
        const struct trace_call *call = &trace->steps[i].call;
        const struct json *bare = without_ids(&scratch, call->payload, &pairing->lineages[side][i]);
        const uint64_t route = pairing->routes[side][i] = hash_key(call->uri);

        pairing->literal[side][i] = mix(route, hash_key(json_to_text(&scratch, call->payload)));
        pairing->anonymous[side][i] = mix(route, hash_key(json_to_text(&scratch, bare)));
        arena_reset(&scratch);
    }
    arena_release(&scratch);
}

static struct alignment align_from(const struct pairing *pairing, uint64_t *const keys[2])
{
    struct alignment alignment = alignment_new(pairing->arena, pairing->traces[0]->step_count,
                                               pairing->traces[1]->step_count);

    align_by_keys(&alignment, keys);
    align_by_keys(&alignment, pairing->anonymous);
    align_by_keys(&alignment, pairing->routes);
    align_rest(&alignment);
    return alignment;
}

/* Keys in which an id stands for the call that gave it out. A step's `marks` set it apart. */
static struct alignment align_by_descent(const struct pairing *pairing, uint64_t *const marks[2])
{
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < pairing->traces[side]->step_count; i++) {
            const struct lineage *lineage = &pairing->lineages[side][i];
            uint64_t *key = &marks[side][i];

            *key = mix(pairing->anonymous[side][i], *key);
            for (size_t k = 0; k < lineage->use_count; k++)
                *key = mix(*key, marks[side][lineage->uses[k].origin.step]);
        }
    }
    return align_from(pairing, marks);
}

/* Of two like connects, the one to pair is the one whose session the paired steps go on to use. */
static void mark_sources(const struct pairing *pairing, const struct alignment *alignment,
                         uint64_t *const marks[2])
{
    for (size_t i = 0; i < alignment->counts[0]; i++) {
        const size_t partner = alignment->partners[0][i];

        if (partner == UNPAIRED)
            continue;

        const struct lineage *a = &pairing->lineages[0][i];
        const struct lineage *b = &pairing->lineages[1][partner];
        for (size_t k = 0; k < a->use_count && k < b->use_count; k++) {
            uint64_t *first = &marks[0][a->uses[k].origin.step];
            uint64_t *second = &marks[1][b->uses[k].origin.step];

            if (!*first && !*second)
                *first = *second = a->uses[k].origin.step + 1;
        }
    }
}

static bool same_call(const struct pairing *pairing, const struct alignment *alignment, size_t step)
{
    const size_t partner = alignment->partners[0][step];
    const struct lineage *a = &pairing->lineages[0][step];
    const struct lineage *b = &pairing->lineages[1][partner];
    bool same = pairing->anonymous[0][step] == pairing->anonymous[1][partner] &&
                a->use_count == b->use_count;

    for (size_t k = 0; same && k < a->use_count; k++)
        same = alignment->partners[0][a->uses[k].origin.step] == b->uses[k].origin.step;
    return same;
}

/* A changed step costs more than a missing one, and less than a missing and an extra one. */
static size_t cost_of(const struct pairing *pairing, const struct alignment *alignment)
{
    size_t cost = 2 * (alignment->counts[0] + alignment->counts[1]);

    for (size_t i = 0; i < alignment->counts[0]; i++) {
        if (alignment->partners[0][i] != UNPAIRED)
            cost -= same_call(pairing, alignment, i) ? 4 : 1;
    }
    return cost;
}

struct alignment pair_steps(struct arena *arena, const struct trace *const traces[2],
                            const struct lineage *const lineages[2])
{
    struct pairing pairing = { .arena = arena, .traces = traces, .lineages = lineages };

    make_keys(&pairing, 0);
    make_keys(&pairing, 1);

    struct alignment best = align_from(&pairing, pairing.literal);
    struct alignment last = { 0 };

    for (size_t round = 0; round < 2 && cost_of(&pairing, &best) > 0; round++) {
        uint64_t *const marks[2] = { ARENA_ARRAY(arena, uint64_t, traces[0]->step_count),
                                     ARENA_ARRAY(arena, uint64_t, traces[1]->step_count) };

        mark_sources(&pairing, &last, marks);
        last = align_by_descent(&pairing, marks);
        if (cost_of(&pairing, &last) < cost_of(&pairing, &best))
            best = last;
    }
    return best;
}

#include "plan/order.h"

#include "base/json/keys.h"
#include "base/json/write.h"

struct node {
    const struct json *source;
    const struct json *needs;
    size_t next_need;
    struct node *waiter; /* The step that is waiting for this one. */
    enum {
        UNSEEN,
        OPEN,
        PLACED
    } state;
    size_t place;
};

static const char *id_text(struct arena *arena, const struct json *id)
{
    return json_is(id, JSON_NUMBER) ? json_to_text(arena, id) : json_text(id);
}

static bool index_ids(struct arena *arena, const struct json *steps, struct node *nodes,
                      struct plan *plan, struct error *err)
{
    JSON_EACH (it, steps) {
        const struct json *needs = json_get(it.value, "depends_on");
        const char *id = id_text(arena, json_get(it.value, "id"));
        const bool taken = table_find(&plan->ids, id) != NULL;

        nodes[it.index].source = it.value;
        nodes[it.index].needs =
            json_is_set(needs) && !json_is_container(needs) ? json_single(arena, needs) : needs;
        /* Only a file, or a YAML flow, has lines. */
        if (taken && json_line(it.value) > 0 && json_get(it.value, "uri"))
            return bad_value(err, it.value, "two steps have the id %s", text_quote(arena, id));
        if (*id)
            *table_at(arena, &plan->ids, id) = taken ? SIZE_MAX : it.index;
    }
    return true;
}

/* Depth first, without recursion, since a chain can be as long as the plan. */
static bool place_from(struct arena *arena, struct node *node, struct node *nodes,
                       const struct table *ids, size_t *placed, struct error *err)
{
    while (node && node->state != PLACED) {
        const struct json *need = json_at(node->needs, node->next_need++);

        node->state = need ? OPEN : PLACED;
        if (!need) {
            node->place = (*placed)++;
            node = node->waiter;
            continue;
        }

        const size_t *index = table_find(ids, id_text(arena, need));
        if (!index || *index == SIZE_MAX)
            return bad_value(err, node->source, "a step depends on %s, which is the id of %s",
                             json_brief(arena, need), index ? "two steps" : "no step");
        if (nodes[*index].state == OPEN)
            return bad_value(err, node->source, "the step %s depends on itself, through a cycle",
                             json_brief(arena, need));
        if (nodes[*index].state == UNSEEN) {
            nodes[*index].waiter = node;
            node = &nodes[*index];
        }
    }
    return true;
}

bool plan_order(struct arena *arena, const struct json *steps, struct plan *plan, struct error *err)
{
    struct node *nodes = ARENA_ARRAY(arena, struct node, plan->count);
    struct plan_step *ordered = ARENA_ARRAY(arena, struct plan_step, plan->count);
    size_t placed = 0;

    if (!index_ids(arena, steps, nodes, plan, err))
        return false;
    for (size_t i = 0; i < plan->count; i++) {
        if (!place_from(arena, &nodes[i], nodes, &plan->ids, &placed, err))
            return false;
    }
    for (size_t i = 0; i < plan->count; i++) {
        size_t *index = table_find(&plan->ids, id_text(arena, json_get(nodes[i].source, "id")));

        ordered[nodes[i].place] = plan->steps[i];
        if (index && *index != SIZE_MAX)
            *index = nodes[i].place;
    }
    plan->steps = ordered;
    return true;
}

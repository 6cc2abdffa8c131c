#include "world/office/roster.h"

static const char *key_of(const struct roster *roster, const struct json *item)
{
    return json_text(roster->key_field ? json_get(item, roster->key_field) : item);
}

static double rank_at(const struct store *store, const struct roster *roster,
                      const struct json *list, size_t index)
{
    return json_to_double(
        JSON_AT(store->notes, roster->note, key_of(roster, json_at(list, index))));
}

void roster_prepare(struct store *store, const struct roster *roster)
{
    JSON_EACH (it, json_lookup(store->state, roster->list))
        store_note(store, POINTER(roster->note, key_of(roster, it.value)),
                   json_size(store->arena, it.index));
}

void roster_add(struct store *store, const struct roster *roster, const struct json *item)
{
    const struct json *list = json_lookup(store->state, roster->list);
    const double rank = list->count > 0 ? rank_at(store, roster, list, list->count - 1) + 1 : 0;

    store_append(store, roster->list, item);
    store_note(store, POINTER(roster->note, key_of(roster, item)), json_number(store->arena, rank));
}

const char *roster_find(const struct store *store, const struct roster *roster, const char *key)
{
    const struct json *list = json_lookup(store->state, roster->list);
    const struct json *rank = JSON_AT(store->notes, roster->note, key);
    size_t low = 0;
    size_t high = json_count(list);

    if (!rank || high == 0)
        return NULL;
    /* The newest item is the one most often wanted. */
    if (text_equal(key_of(roster, json_at(list, --high)), key))
        low = high;
    while (low < high) {
        const size_t middle = (low + high) / 2;

        if (rank_at(store, roster, list, middle) < json_to_double(rank))
            low = middle + 1;
        else
            high = middle;
    }
    return text_numbered(store->arena, "", low);
}

void roster_remove(struct store *store, const struct roster *roster, const char *key)
{
    const char *index = roster_find(store, roster, key);

    if (!index)
        return;
    store_remove(store, pointer_extend(store->arena, roster->list, index));
    store_note(store, POINTER(roster->note, key), NULL);
}

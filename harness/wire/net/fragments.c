#include "wire/net/fragments.h"

#define MOST_WAITING 64
#define MOST_BYTES 65536
#define UNIT 8
#define LIFETIME ((uint64_t)30 * 1000000) /* After that, its id may be another packet's. */

struct assembly {
    struct address from, to;
    uint32_t id;
    uint64_t time;
    size_t size;  /* 0 until the last fragment has come. */
    size_t units; /* How many have come from the start, with no hole. */
    uint8_t *bytes;
    bool *present;
    bool waiting;
};

struct fragments {
    struct arena *arena;
    struct assembly assemblies[MOST_WAITING];
    size_t begun;
};

struct fragments *fragments_new(struct arena *arena)
{
    struct fragments *fragments = ARENA_NEW(arena, struct fragments);

    fragments->arena = arena;
    return fragments;
}

static struct assembly *assembly_for(struct fragments *fragments, const struct segment *hosts,
                                     uint32_t id)
{
    for (size_t i = 0; i < MOST_WAITING; i++) {
        struct assembly *it = &fragments->assemblies[i];

        if (it->waiting && it->id == id && hosts->time < it->time + LIFETIME &&
            memcmp(&it->from, &hosts->from, sizeof it->from) == 0 &&
            memcmp(&it->to, &hosts->to, sizeof it->to) == 0)
            return it;
    }

    struct assembly *it = &fragments->assemblies[fragments->begun++ % MOST_WAITING];
    uint8_t *bytes = it->bytes ? it->bytes : arena_take(fragments->arena, MOST_BYTES);
    bool *present = it->present ? it->present : arena_take(fragments->arena, MOST_BYTES / UNIT);

    memset(present, 0, MOST_BYTES / UNIT);
    *it = (struct assembly){ hosts->from, hosts->to, id, hosts->time, 0, 0, bytes, present, true };
    return it;
}

bool fragments_add(struct fragments *fragments, const struct segment *hosts,
                   struct fragment fragment, struct cursor *bytes)
{
    const size_t end = fragment.offset + bytes->left;

    if (end > MOST_BYTES || (!fragment.last && end % UNIT != 0))
        return false;

    struct assembly *it = assembly_for(fragments, hosts, fragment.id);
    /* In a tunnel, these bytes may be those of an assembly that has just been completed. */
    memmove(it->bytes + fragment.offset, bytes->at, bytes->left);
    for (size_t at = fragment.offset; at < end; at += UNIT)
        it->present[at / UNIT] = true;
    if (fragment.last && it->size == 0)
        it->size = end;
    while (it->units < MOST_BYTES / UNIT && it->present[it->units])
        it->units++;
    if (it->size == 0 || it->units * UNIT < it->size)
        return false;
    it->waiting = false;
    *bytes = (struct cursor){ it->bytes, it->size, false };
    return true;
}

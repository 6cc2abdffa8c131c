#include "analysis/shrink/search.h"

#define NO_UNIT SIZE_MAX

/* Every pair of steps is tried if that takes no more than this many calls; else only near ones. */
#define PAIR_CALLS_SIMULATED ((size_t)500000)
#define PAIR_CALLS_REAL ((size_t)1000)

/* What goes together. Whatever uses the id of a step that goes, goes too. */
enum grouping {
    BY_ARGUMENTS, /* Calls with the same arguments, such as a VM's start, connects and stop. */
    BY_FAMILY,    /* Each step that uses no id, so that no session loses just its disconnect. */
    BY_STEP,
};

struct search {
    struct shrink *shrink;
    bool same_culprits;
    bool *dropped; /* For each step of the best run. */
    size_t *units; /* For each step of the original. */
};

static size_t length(const struct search *search)
{
    return shrink_goes_on(search->shrink) ? search->shrink->best->step_count : 0;
}

static bool uses_dropped(const struct search *search, size_t step)
{
    const struct lineage *lineage = &search->shrink->lineage[step];

    for (size_t i = 0; i < lineage->use_count; i++) {
        if (search->dropped[lineage->uses[i].origin.step])
            return true;
    }
    return false;
}

static bool try_with_users(struct search *search)
{
    for (size_t i = 0; i < length(search); i++)
        search->dropped[i] = search->dropped[i] || uses_dropped(search, i);
    return shrink_goes_on(search->shrink) &&
           shrink_try(search->shrink, search->dropped, search->same_culprits);
}

/* Numbers the units from 0, and returns how many there are. */
static size_t group(struct search *search, enum grouping grouping)
{
    const struct shrink *shrink = search->shrink;
    struct arena arena = { 0 };
    struct table seen = { 0 };
    size_t count = 0;

    for (size_t i = 0; i < length(search); i++) {
        size_t *unit = &search->units[shrink->origins[i]];

        if (grouping != BY_STEP && shrink->lineage[i].use_count > 0) {
            *unit = NO_UNIT;
        } else if (grouping == BY_ARGUMENTS) {
            size_t *number =
                table_at(&arena, &seen, json_to_text(&arena, shrink->best->steps[i].call.payload));

            *number = *number ? *number : ++count;
            *unit = *number - 1;
        } else {
            *unit = count++;
        }
    }
    arena_release(&arena);
    return count;
}

/* From the end, so that what a step needs is tried only once the step itself has been. */
static void drop_chunks(struct search *search, size_t count, size_t size)
{
    for (size_t end = count; end > 0 && length(search) > 0; end -= size < end ? size : end) {
        for (size_t i = 0; i < length(search); i++) {
            const size_t unit = search->units[search->shrink->origins[i]];

            search->dropped[i] = unit < end && unit + size >= end;
        }
        try_with_users(search);
    }
}

static void bisect(struct search *search, enum grouping grouping)
{
    for (size_t size = SIZE_MAX - 1; size > 1;) {
        const size_t count = group(search, grouping);

        size = ((size < count ? size : count) + 1) / 2;
        drop_chunks(search, count, size);
    }
}

static void mark(struct search *search, size_t first, size_t second)
{
    memset(search->dropped, 0, length(search) * sizeof *search->dropped);
    search->dropped[first] = search->dropped[second] = true;
}

/* A refused step keeps the source of its id: to close a session twice is another bug than to close
 * one that never was. */
static bool strands_a_refusal(const struct search *search)
{
    for (size_t i = 0; i < length(search); i++) {
        if (!result_is_ok(search->shrink->best->steps[i].result) && uses_dropped(search, i))
            return true;
    }
    return false;
}

/* Here a step goes without its users, which may have needed only its value. */
static void drop_sources(struct search *search)
{
    for (size_t i = length(search); i > 0 && i <= length(search); i--) {
        mark(search, i - 1, i - 1);
        if (!strands_a_refusal(search))
            shrink_try(search->shrink, search->dropped, search->same_culprits);
    }
}

/* For steps that no id ties together, but of which neither can go alone. */
static void drop_pairs(struct search *search)
{
    const size_t calls =
        stage_is_real(&search->shrink->stage) ? PAIR_CALLS_REAL : PAIR_CALLS_SIMULATED;
    const size_t count = length(search);
    const size_t reach = count > 0 ? 1 + 2 * calls / count / count : 0;

    for (size_t gap = 1; gap <= reach && gap < length(search); gap++) {
        for (size_t last = length(search); last-- > gap;) {
            if (last >= length(search))
                continue;
            mark(search, last - gap, last);
            try_with_users(search);
        }
    }
}

static void exhaust(struct search *search)
{
    for (size_t before = SIZE_MAX; length(search) < before;) {
        before = length(search);
        bisect(search, BY_STEP);
        drop_sources(search);
        if (length(search) == before)
            drop_pairs(search);
    }
}

void search_shortest(struct shrink *shrink)
{
    const size_t count = shrink->best->step_count;
    struct search search = { shrink, true, ARENA_ARRAY(shrink->arena, bool, count),
                             ARENA_ARRAY(shrink->arena, size_t, count) };

    /* Any connect leaks once its disconnect is dropped, but the user wants the one that did leak.
     * So blame may move only at the end, where that still makes the run shorter. */
    bisect(&search, BY_ARGUMENTS);
    bisect(&search, BY_FAMILY);
    exhaust(&search);
    search.same_culprits = false;
    exhaust(&search);
}

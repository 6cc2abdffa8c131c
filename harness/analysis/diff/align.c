/* Myers's greedy search, begun again from the furthest point whenever it gets too wide. */
#include "analysis/diff/align.h"

#define MOST_EDITS 1024
#define UNREACHED (-1L)

/* The items from `at` up to `end` of each list. */
struct gap {
    size_t at[2];
    size_t end[2];
};

struct front {
    const uint64_t *a, *b;
    long width, height;
    /* rows[d][i] is how far into `a` a path gets that skips i items of `a` and d - i of `b`. */
    long *rows[MOST_EDITS + 1];
};

struct alignment alignment_new(struct arena *arena, size_t first_count, size_t second_count)
{
    struct alignment alignment = { .counts = { first_count, second_count } };

    for (size_t side = 0; side < 2; side++) {
        alignment.partners[side] = ARENA_ARRAY(arena, size_t, alignment.counts[side]);
        for (size_t i = 0; i < alignment.counts[side]; i++)
            alignment.partners[side][i] = UNPAIRED;
    }
    return alignment;
}

static void pair(struct alignment *alignment, size_t first, size_t second)
{
    alignment->partners[0][first] = second;
    alignment->partners[1][second] = first;
}

/* Moves on to the next stretch between pairs. Start with a zeroed gap. */
static bool next_gap(const struct alignment *alignment, struct gap *gap)
{
    for (size_t side = 0; side < 2; side++)
        gap->at[side] = gap->end[side];
    while (gap->at[0] < alignment->counts[0] && alignment->partners[0][gap->at[0]] == gap->at[1]) {
        gap->at[0]++;
        gap->at[1]++;
    }
    for (size_t side = 0; side < 2; side++) {
        size_t *end = &gap->end[side];

        for (*end = gap->at[side];
             *end < alignment->counts[side] && alignment->partners[side][*end] == UNPAIRED;)
            ++*end;
    }
    return gap->at[0] < gap->end[0] || gap->at[1] < gap->end[1];
}

static long y_of(long x, long d, long i)
{
    return x - i + (d - i);
}

/* Where the path is just after its last skip, and whether that was in `a`. */
static long after_skip(const struct front *front, long d, long i, bool *in_a)
{
    if (d == 0)
        return 0;

    const long *row = front->rows[d - 1];
    const long by_a =
        i > 0 && row[i - 1] != UNREACHED && row[i - 1] < front->width ? row[i - 1] + 1 : UNREACHED;
    const long by_b =
        i < d && row[i] != UNREACHED && y_of(row[i], d, i) <= front->height ? row[i] : UNREACHED;

    *in_a = by_a > by_b;
    return *in_a ? by_a : by_b;
}

/* Fills in row d. Returns the path that leaves the least of the longer rest, and sets `left`. */
static long advance(struct front *front, long d, long *left)
{
    long best = 0;
    bool in_a = false;

    *left = front->width + front->height + 1;
    for (long i = 0; i <= d; i++) {
        long x = after_skip(front, d, i, &in_a);
        long y = y_of(x, d, i);

        while (x != UNREACHED && x < front->width && y < front->height &&
               front->a[x] == front->b[y]) {
            x++;
            y++;
        }
        front->rows[d][i] = x;

        const long rest =
            front->width - x > front->height - y ? front->width - x : front->height - y;
        if (x != UNREACHED && rest < *left) {
            *left = rest;
            best = i;
        }
    }
    return best;
}

/* Pairs the start of the gap, and moves that up. */
static void search(struct alignment *alignment, uint64_t *const keys[2], struct gap *gap,
                   struct arena *arena)
{
    struct front front;
    long left = 1;
    long d = -1;
    long i = 0;

    front.a = keys[0] + gap->at[0];
    front.b = keys[1] + gap->at[1];
    front.width = (long)(gap->end[0] - gap->at[0]);
    front.height = (long)(gap->end[1] - gap->at[1]);
    while (left > 0 && d < MOST_EDITS) {
        d++;
        front.rows[d] = arena_take(arena, (size_t)(d + 1) * sizeof(long));
        i = advance(&front, d, &left);
    }

    const struct gap from = *gap;
    gap->at[0] += (size_t)front.rows[d][i];
    gap->at[1] += (size_t)y_of(front.rows[d][i], d, i);
    for (bool in_a = false; d >= 0; d--, i -= in_a) {
        for (long x = after_skip(&front, d, i, &in_a); x < front.rows[d][i]; x++)
            pair(alignment, from.at[0] + (size_t)x, from.at[1] + (size_t)y_of(x, d, i));
    }
}

static bool has_both(const struct gap *gap)
{
    return gap->at[0] < gap->end[0] && gap->at[1] < gap->end[1];
}

void align_by_keys(struct alignment *alignment, uint64_t *const keys[2])
{
    struct arena arena = { 0 };

    for (struct gap whole = { 0 }; next_gap(alignment, &whole);) {
        struct gap gap = whole;

        while (has_both(&gap) && keys[0][gap.at[0]] == keys[1][gap.at[1]])
            pair(alignment, gap.at[0]++, gap.at[1]++);
        while (has_both(&gap) && keys[0][gap.end[0] - 1] == keys[1][gap.end[1] - 1])
            pair(alignment, --gap.end[0], --gap.end[1]);
        while (has_both(&gap)) {
            search(alignment, keys, &gap, &arena);
            arena_reset(&arena);
        }
    }
    arena_release(&arena);
}

void align_rest(struct alignment *alignment)
{
    for (struct gap gap = { 0 }; next_gap(alignment, &gap);) {
        const size_t count = gap.end[0] - gap.at[0];

        for (size_t i = 0; count == gap.end[1] - gap.at[1] && i < count; i++)
            pair(alignment, gap.at[0] + i, gap.at[1] + i);
    }
}

bool alignment_next(const struct alignment *alignment, struct aligned_row *row)
{
    for (size_t side = 0; side < 2; side++) {
        if (row->next[side] < alignment->counts[side] &&
            alignment->partners[side][row->next[side]] == UNPAIRED) {
            row->places[side] = row->next[side]++;
            row->places[!side] = UNPAIRED;
            return true;
        }
    }
    row->places[0] = row->next[0]++;
    row->places[1] = row->next[1]++;
    return row->places[0] < alignment->counts[0];
}

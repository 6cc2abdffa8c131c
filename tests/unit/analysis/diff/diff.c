#include "tests/unit/unit.h"

#include "analysis/diff/diff.h"
#include "trace/reader.h"

static size_t longest_common(const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count)
{
    size_t best[16][16] = { 0 };

    for (size_t i = 0; i < a_count; i++) {
        for (size_t j = 0; j < b_count; j++)
            best[i + 1][j + 1] = a[i] == b[j]                      ? best[i][j] + 1
                                 : best[i][j + 1] > best[i + 1][j] ? best[i][j + 1]
                                                                   : best[i + 1][j];
    }
    return best[a_count][b_count];
}

TEST(an_alignment_pairs_as_many_as_can_be_and_lists_each_item_once_in_order)
{
    uint64_t seed = 1;

    for (size_t round = 0; round < 500; round++) {
        uint64_t keys[2][15];
        const size_t counts[] = { pick(&seed, 16), pick(&seed, 16) };
        struct alignment alignment = alignment_new(scratch, counts[0], counts[1]);
        size_t seen[2] = { 0 };
        size_t pairs = 0;

        for (size_t i = 0; i < 30; i++)
            keys[i / 15][i % 15] = pick(&seed, 4);
        align_by_keys(&alignment, (uint64_t *const[]){ keys[0], keys[1] });
        for (struct aligned_row row = { 0 }; alignment_next(&alignment, &row);) {
            for (size_t side = 0; side < 2; side++)
                assert_true(row.places[side] == UNPAIRED || row.places[side] == seen[side]++);
            if (row.places[0] != UNPAIRED && row.places[1] != UNPAIRED)
                pairs += keys[0][row.places[0]] == keys[1][row.places[1]] ? 1 : 100;
        }
        assert_memory_equal(seen, counts, sizeof seen);
        assert_int_equal(pairs, longest_common(keys[0], counts[0], keys[1], counts[1]));
    }
}

/* `calls` is a list of [glob, payload]. */
static const struct trace *trace_of(const char *world, const char *calls)
{
    struct run *run = start_run(world);
    struct error err;

    JSON_EACH (it, value_of(calls))
        call_route(run, json_text(json_at(it.value, 0)),
                   json_to_text(scratch, json_at(it.value, 1)));
    assert_true(run_finish(run, &err));
    return trace_parse(scratch, run->bytes->data, run->bytes->size, &err);
}

#define WRITE(text) "['*file/command/write', {path: a.txt, content: " text "}], "
#define READ "['*file/query/read', {path: a.txt}], "

static struct diff office_diff(const char *a, const char *b, const char *ignored)
{
    const struct trace *first = trace_of("office", a);
    struct tolerance tolerance = { 0 };

    tolerance_add(scratch, &tolerance, ignored);
    return diff_traces(scratch, first, trace_of("office", b), tolerance);
}

TEST(the_first_difference_is_named_by_step_and_field)
{
    assert_int_equal(office_diff("[" WRITE("x") READ "]", "[" WRITE("x") READ "]", NULL).total, 0);

    const struct diff diff = office_diff("[" READ WRITE("x") "]", "[" READ WRITE("z") "]", NULL);
    assert_int_equal(diff.differences[0].section, SECTION_STEP);
    assert_int_equal(difference_step(diff.differences), 1);
    assert_holds(diff.differences[0].path, "/payload/content");
    assert_json(diff.differences[0].values[0], "x");
    assert_json(diff.differences[0].values[1], "z");
}

TEST(an_added_step_is_one_difference_and_shifts_no_other)
{
    const struct diff diff = office_diff("[" WRITE("x") WRITE("z") READ "]",
                                         "[" WRITE("x") READ WRITE("z") READ "]", NULL);

    assert_int_equal(diff.total, 1);
    assert_int_equal(diff.differences[0].steps[0], NO_STEP);
    assert_int_equal(diff.differences[0].steps[1], 1);
    assert_int_equal(diff.steps.partners[0][2], 3);
}

TESTS(CASE(an_alignment_pairs_as_many_as_can_be_and_lists_each_item_once_in_order),
      CASE(the_first_difference_is_named_by_step_and_field),
      CASE(an_added_step_is_one_difference_and_shifts_no_other))

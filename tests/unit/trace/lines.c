/* The writer and the reader, against each other and against each kind of damage. */
#include "tests/unit/unit.h"

#include "base/json/patch.h"
#include "trace/compress.h"
#include "trace/line.h"
#include "trace/reader.h"
#include "trace/writer.h"

/* Each letter adds a line: header, call, result, diff, verdict or end. A digit sets the step. */
static const char *written(const char *letters)
{
    struct buffer out = { 0 };
    size_t step = 0;

    for (; *letters; letters++) {
        if (*letters == 'h')
            trace_write_header(&out, value_of("{world: vm, state: {count: 0}}"));
        else if (*letters == 'c')
            trace_write_call(
                &out, step,
                &(struct trace_call){ .uri = "a://b", .payload = value_of("{z: 0.5, a: ż}") });
        else if (*letters == 'r')
            trace_write_result(&out, step, value_of("{ok: true}"), NULL);
        else if (*letters == 'd' || *letters == 'x')
            TRACE_WRITE(&out, "diff", step,
                        { "patch", value_of(arena_printf(
                                       scratch, "[{op: replace, path: %s, value: %zu}]",
                                       *letters == 'd' ? "/count" : "/no/such", step + 1)) });
        else if (*letters == 'v')
            TRACE_WRITE(&out, "verdict", NO_STEP, { "verified", &json_true });
        else if (*letters == 'e')
            trace_write_end(&out, hash_bytes(out.data, out.size));
        else
            step = (size_t)(*letters - '0');
    }
    return buffer_finish(&out, scratch);
}

#define WHOLE "hcrd1crdve"

static const struct trace *parsed(const char *text)
{
    struct error err;
    const struct trace *trace = trace_parse(scratch, text, strlen(text), &err);

    if (!trace)
        fail_msg("%s", err.message);
    return trace;
}

static void assert_damaged(const char *text, unsigned line, const char *cause)
{
    struct error err;

    assert_null(trace_parse(scratch, text, strlen(text), &err));
    assert_int_equal(err.status, STATUS_BAD_INPUT);
    assert_int_equal(err.line, line);
    assert_holds(err.message, cause);
}

TEST(a_line_is_canonical_and_ends_in_the_hash_of_the_rest)
{
    const char *body =
        "{\"type\":\"call\",\"step\":0,\"uri\":\"a://b\",\"payload\":{\"a\":\"ż\",\"z\":0.5}";

    assert_string_equal(written("c"), arena_printf(scratch, "%s,\"hash\":\"%s\"}\n", body,
                                                   hash_bytes(body, strlen(body)).hex));
}

TEST(what_was_written_is_read_with_the_state_at_every_step)
{
    const struct trace *trace = parsed(written(WHOLE));

    assert_true(trace->complete);
    assert_int_equal(trace->step_count, 2);
    assert_json(trace->steps[1].call.payload, "{a: ż, z: 0.5}");
    assert_json(trace->steps[0].before, "{count: 0}");
    assert_json(trace->steps[1].before, "{count: 1}");
    assert_json(trace->state, "{count: 2}");
    assert_true(json_is_true(json_get(trace->verdict, "verified")));
}

TEST(any_changed_byte_is_found_at_its_line)
{
    char *text = arena_strdup(scratch, written(WHOLE));
    unsigned line = 1;

    for (char *at = text; *at; line += *at++ == '\n') {
        *at ^= 1;
        assert_damaged(text, line, "damaged");
        *at ^= 1;
    }
}

TEST(any_lost_or_repeated_line_is_found)
{
    const char *text = written(WHOLE);
    struct error err;

    for (const char *at = text, *next; *(next = strchr(at, '\n') + 1); at = next) {
        const char *lost = arena_printf(scratch, "%.*s%s", (int)(at - text), text, next);
        const char *twice = arena_printf(scratch, "%.*s%s", (int)(next - text), text, at);

        assert_null(trace_parse(scratch, lost, strlen(lost), &err));
        assert_null(trace_parse(scratch, twice, strlen(twice), &err));
    }
}

TEST(lines_out_of_order_are_damage_even_with_right_hashes)
{
    assert_damaged(written("cr"), 1, "not a trace");
    assert_damaged(written("hh"), 2, "a second header");
    assert_damaged(written("hr"), 2, "a result that follows no call");
    assert_damaged(written("hc1c"), 3, "a call out of order");
    assert_damaged(written("hcr2c"), 4, "a call out of order");
    assert_damaged(written("hcd"), 3, "a diff that follows no result");
    assert_damaged(written("hcrx"), 4, "a patch that does not fit the state");
    assert_damaged(written("hcv"), 3, "a verdict out of order");
    assert_damaged(written("hcre"), 4, "no verdict");
    assert_damaged(written("hvev"), 4, "more after the end line");
    assert_damaged(arena_printf(scratch, "%s%s", written("hv"), written("e")), 3, "the digest");
}

TEST(a_newer_format_is_named_before_its_hash_is_doubted)
{
    char *text = arena_strdup(scratch, written(WHOLE));

    strstr(text, "\"version\":1")[strlen("\"version\":")] = '2';
    assert_damaged(text, 1, "install a newer deskproof");
}

TEST(a_trace_cut_anywhere_keeps_its_whole_steps_and_is_incomplete)
{
    const char *text = written(WHOLE);

    for (size_t size = strlen(written("h")); size < strlen(text); size++) {
        const struct trace *trace = parsed(arena_strndup(scratch, text, size));

        assert_false(trace->complete);
        assert_int_equal(trace->step_count,
                         (size >= strlen(written("hcr"))) + (size >= strlen(written("hcrd1cr"))));
    }
    assert_damaged(arena_strndup(scratch, text, 20), 1, "not a whole header");
}

TEST(what_an_editor_adds_is_no_damage)
{
    const struct texts lines = text_split(scratch, written(WHOLE), '\n');
    const char *saved = UTF8_BOM;

    for (size_t i = 0; i < lines.count; i++)
        saved = arena_printf(scratch, "%s%s\r\n \r\n", saved, lines.items[i]);
    assert_string_equal(parsed(saved)->digest.hex, parsed(written(WHOLE))->digest.hex);
}

TEST(a_compressed_trace_is_read_a_byte_at_a_time)
{
    const char *text = written(WHOLE);
    struct error err;
    struct trace_reader *reader = trace_reader_new(scratch, &err);
    struct unpacker *unpacker = unpacker_new(scratch);
    struct buffer packed = { 0 };

    compress_bytes(&packed, text, strlen(text));
    assert_true(is_compressed(packed.data, packed.size));
    for (size_t i = 0; i < packed.size; i++)
        assert_true(unpacker_add(unpacker, reader, packed.data + i, 1, &err));
    buffer_release(&packed);
    assert_string_equal(trace_reader_finish(reader)->digest.hex, parsed(text)->digest.hex);
}

TESTS(CASE(a_line_is_canonical_and_ends_in_the_hash_of_the_rest),
      CASE(what_was_written_is_read_with_the_state_at_every_step),
      CASE(any_changed_byte_is_found_at_its_line), CASE(any_lost_or_repeated_line_is_found),
      CASE(lines_out_of_order_are_damage_even_with_right_hashes),
      CASE(a_newer_format_is_named_before_its_hash_is_doubted),
      CASE(a_trace_cut_anywhere_keeps_its_whole_steps_and_is_incomplete),
      CASE(what_an_editor_adds_is_no_damage), CASE(a_compressed_trace_is_read_a_byte_at_a_time))

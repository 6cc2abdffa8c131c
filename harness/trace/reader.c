#include "trace/reader.h"

#include <stdio.h>

#include "base/json/parse.h"
#include "base/json/write.h"
#include "base/limits.h"
#include "base/spool.h"
#include "trace/traffic.h"
#include "trace/writer.h"

#define DATA_LEAD ",\"data\":\""
#define PACKET_LEAD "{\"type\":\"packet\""
#define RESULT_LEAD "{\"type\":\"result\""
#define CURE "restore the file, or record the run again"

struct trace_reader {
    struct arena *arena;
    struct error *err;
    struct trace *trace;
    unsigned number;       /* Of the line in the file. */
    size_t total;          /* Bytes so far. */
    struct hasher *digest; /* Of the lines so far, as they were first written. */
    struct buffer begun;   /* A line whose end has not come. */
    struct buffer line;
    size_t whole_lines; /* How many lines the steps that have ended take. */
    struct patch prior; /* Of the call to come. */
    struct traffic *traffic;
    bool only_measures;
    size_t results;
};

static bool damaged(struct trace_reader *reader, const char *what)
{
    return bad_line(reader->err, reader->number, "line %u is damaged: %s; " CURE, reader->number,
                    what);
}

static bool is_sealed(const char *line, size_t size)
{
    if (size <= TRACE_SEAL_SIZE)
        return false;

    const size_t body = size - TRACE_SEAL_SIZE;
    const char *hex = line + body + strlen(TRACE_HASH_LEAD);
    return memcmp(line + body, TRACE_HASH_LEAD, strlen(TRACE_HASH_LEAD)) == 0 &&
           memcmp(hex, hash_bytes(line, body).hex, HASH_HEX_SIZE) == 0 &&
           memcmp(hex + HASH_HEX_SIZE, "\"}", 2) == 0;
}

/* Before the hash is checked, because a newer format may hash in another way. */
static bool check_format(struct trace_reader *reader, const struct json *header)
{
    size_t version = 0;

    if (!text_equal(json_get_text(header, "format"), TRACE_FORMAT))
        return bad_line(reader->err, reader->number,
                        "line %u is not a trace's header: this is not a trace, or it is damaged",
                        reader->number);
    if (json_to_count(json_get(header, "version"), &version) && version > TRACE_VERSION)
        return bad_line(reader->err, reader->number,
                        "line %u gives trace format version %zu, but this program reads up to "
                        "version %d; install a newer deskproof",
                        reader->number, version, TRACE_VERSION);
    return version > 0 || damaged(reader, "the header has no version");
}

static struct trace_step *step_named_by(struct trace_reader *reader, const struct json *fields)
{
    const struct trace *trace = reader->trace;
    size_t step = 0;

    if (!json_to_count(json_get(fields, "step"), &step) || step != trace_last_step(trace))
        return NULL;
    return &trace->steps[step];
}

static bool awaits_result(const struct trace *trace)
{
    return trace->step_count > 0 && !trace->steps[trace->step_count - 1].result;
}

/* Whether the line belongs to a step whose call is still to come. */
static bool precedes_call(const struct trace *trace, const struct json *fields)
{
    size_t step = 0;

    return json_to_count(json_get(fields, "step"), &step) && step == trace->step_count;
}

static bool read_header(struct trace_reader *reader, const struct json *fields)
{
    if (reader->trace->header)
        return damaged(reader, "a second header");
    if (!json_is(json_get(fields, "world"), JSON_STRING) ||
        !json_is(json_get(fields, "state"), JSON_OBJECT))
        return damaged(reader, "the header lacks its world or its state");
    reader->trace->header = fields;
    reader->trace->state = json_get(fields, "state");
    return true;
}

static bool read_call(struct trace_reader *reader, const struct json *fields)
{
    struct trace *trace = reader->trace;
    const bool in_turn = !awaits_result(trace) && !trace->verdict && !trace->broken;
    const struct trace_call call = {
        .uri = json_text_or(json_get(fields, "uri"), NULL),
        .payload = json_get(fields, "payload"),
        .refs = json_get(fields, "refs"),
        .dead_ref = json_text_or(json_get(fields, "dead_ref"), NULL),
    };

    *ARENA_PUSH(reader->arena, trace->steps, trace->step_count) =
        (struct trace_step){ .call = call,
                             .before = trace->state,
                             .after = trace->state,
                             .prior = reader->prior,
                             .turn = trace->turns };
    reader->prior = (struct patch){ 0 };
    if (!in_turn || !step_named_by(reader, fields))
        return damaged(reader, "a call out of order, so a line before it is missing or repeated");
    return (call.uri && call.payload) || damaged(reader, "a call without a uri or a payload");
}

static bool read_answer(struct trace_reader *reader, const struct json *fields)
{
    struct trace_step *step = step_named_by(reader, fields);

    if (!step || step->result || step->answer)
        return damaged(reader, "an answer that follows no call");
    step->answer = json_get(fields, "answer");
    return json_is(step->answer, JSON_OBJECT) || damaged(reader, "an answer that is no object");
}

static bool read_result(struct trace_reader *reader, const struct json *fields)
{
    struct trace_step *step = step_named_by(reader, fields);

    if (!step || step->result)
        return damaged(reader, "a result that follows no call");
    step->result = json_get(fields, "result");
    step->fault = json_text_or(json_get(fields, "fault"), NULL);
    return step->result || damaged(reader, "a result line without a result");
}

static bool read_patch(struct trace_reader *reader, const struct json *fields, struct patch *patch)
{
    struct trace *trace = reader->trace;

    JSON_EACH (it, json_get(fields, "patch")) {
        struct change *change = ARENA_PUSH(reader->arena, patch->changes, patch->count);

        if (!change_from_json(reader->arena, it.value, change) ||
            !(trace->state = change_apply(reader->arena, trace->state, change)))
            return damaged(reader, "a patch that does not fit the state");
    }
    return true;
}

static bool read_diff(struct trace_reader *reader, const struct json *fields)
{
    struct trace *trace = reader->trace;
    struct trace_step *step = step_named_by(reader, fields);

    if (json_get(fields, "cause") && precedes_call(trace, fields) && !awaits_result(trace))
        return read_patch(reader, fields, &reader->prior);
    if (!step || !step->result || step->patch.count > 0 || reader->prior.count > 0)
        return damaged(reader, "a diff that follows no result");
    if (!read_patch(reader, fields, &step->patch))
        return false;
    step->after = trace->state;
    return true;
}

static bool read_verdict(struct trace_reader *reader, const struct json *fields)
{
    if (reader->trace->verdict || reader->trace->broken || awaits_result(reader->trace))
        return damaged(reader, "a verdict out of order");
    reader->trace->verdict = fields;
    return true;
}

static bool read_end(struct trace_reader *reader, const struct json *fields)
{
    reader->trace->digest = hasher_value(reader->digest);
    if (!text_equal(json_get_text(fields, "digest"), reader->trace->digest.hex))
        return damaged(reader, "the digest does not match, so a line was changed, added or lost");
    reader->trace->complete = true;
    return reader->trace->verdict || damaged(reader, "no verdict comes before the end");
}

static bool read_broken(struct trace_reader *reader, const struct json *fields)
{
    reader->trace->broken = json_get_text(fields, "error");
    return true;
}

static bool read_capture(struct trace_reader *reader, const struct json *fields)
{
    reader->trace->capture = fields;
    return true;
}

static bool is_traffic(const char *type)
{
    return text_equal(type, "packet") || text_equal(type, "input") || text_equal(type, "wire") ||
           text_equal(type, "cleanup");
}

static bool read_traffic(struct trace_reader *reader, const char *type, const struct json *fields)
{
    if (!reader->traffic)
        reader->trace->traffic = reader->traffic = traffic_new(reader->arena);
    return traffic_read_line(reader->traffic, type, fields) ||
           damaged(reader, "it lacks a field that such a line needs");
}

static bool read_fields(struct trace_reader *reader, const char *type, const struct json *fields)
{
    static const struct {
        const char *type;
        bool (*read)(struct trace_reader *reader, const struct json *fields);
    } readers[] = {
        { "call", read_call },     { "result", read_result },   { "diff", read_diff },
        { "header", read_header }, { "verdict", read_verdict }, { "end", read_end },
        { "answer", read_answer }, { "broken", read_broken },   { "capture", read_capture },
    };

    if (!reader->trace->header && !text_equal(type, "header"))
        return damaged(reader, "the header must come first");
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (text_equal(type, readers[i].type))
            return readers[i].read(reader, fields);
    }
    reader->trace->turns += text_equal(type, "reply");
    return !is_traffic(type) || read_traffic(reader, type, fields);
}

/* Parses a packet's line without its payload, which is its last field. NULL for any other line. */
static const struct json *parse_packet(struct arena *arena, const char *line, size_t size)
{
    char head[256];
    const size_t most = sizeof head - 32;
    const char *lead = size > TRACE_SEAL_SIZE + strlen(PACKET_LEAD) &&
                               memcmp(line, PACKET_LEAD, strlen(PACKET_LEAD)) == 0
                           ? memmem(line, size < most ? size : most, DATA_LEAD, strlen(DATA_LEAD))
                           : NULL;
    const char *end = line + size - TRACE_SEAL_SIZE - 1;
    struct error unused;

    if (!lead || end < lead + strlen(DATA_LEAD) || *end != '"')
        return NULL;

    const size_t digits = (size_t)(end - lead) - strlen(DATA_LEAD);
    const size_t padding = (size_t)(end[-1] == '=') + (end[-1] == '=' && end[-2] == '=');
    const int length = snprintf(head, sizeof head, "%.*s,\"size\":%zu}", (int)(lead - line), line,
                                digits >= 4 ? digits / 4 * 3 - padding : 0);
    return json_parse(arena, head, (size_t)length, JSON_STRICT, &unused);
}

static bool keep_line(struct trace_reader *reader, struct trace_line line, bool spooled)
{
    struct trace *trace = reader->trace;
    const bool early = precedes_call(trace, line.fields);

    hasher_add(reader->digest, line.bytes, line.size);
    if (spooled && !trace->spool)
        trace->spool = spool_new(reader->arena);
    if (spooled && !spool_add(trace->spool, line.bytes, line.size, &line.place, reader->err))
        return false;
    line.bytes =
        spooled ? NULL : memcpy(arena_take(reader->arena, line.size), line.bytes, line.size);
    line.step = trace_last_step(trace) + early;
    *ARENA_PUSH(reader->arena, trace->lines, trace->line_count) = line;
    if (!early && !awaits_result(trace) && !trace->broken)
        reader->whole_lines = trace->line_count;
    return true;
}

/* `line` ends in a line feed. */
static bool read_line(struct trace_reader *reader, const char *line, size_t size)
{
    struct trace *trace = reader->trace;
    const struct json *packet = parse_packet(reader->arena, line, size);
    struct error cause;
    const struct json *fields =
        packet ? packet : json_parse(reader->arena, line, size - 1, JSON_DEEPER, &cause);

    if (!trace->header && !check_format(reader, fields))
        return false;
    if (trace->complete)
        return damaged(reader, "there is more after the end line");
    if (!is_sealed(line, size))
        return damaged(reader, "its hash does not match");
    if (!fields)
        return damaged(reader, cause.message);

    const char *type = json_get_text(fields, "type");
    return read_fields(reader, type, fields) &&
           keep_line(reader, (struct trace_line){ type, fields, .size = size, .bytes = line },
                     packet);
}

static bool is_blank(const char *text, size_t size)
{
    while (size > 0 && (text[size - 1] == ' ' || text[size - 1] == '\t' || text[size - 1] == '\r'))
        size--;
    return size == 0;
}

/* What follows the last line feed is a line that a crash cut short. */
static bool read_tail(struct trace_reader *reader, const char *text, size_t size)
{
    struct trace *trace = reader->trace;

    if (!trace->header)
        return bad_line(reader->err, reader->number,
                        "line %u is not a whole header: this is not a trace, or an incomplete one "
                        "that holds nothing",
                        reader->number);
    if (trace->complete && !is_blank(text, size))
        return damaged(reader, "there is more after the end line");
    if (is_sealed(text, size) && text[size - 1] != '\r')
        return damaged(reader, "a stray byte stands in place of its line feed");
    trace->step_count -= awaits_result(trace);
    trace->state = trace_state_after(trace, trace_last_step(trace));
    trace->stray_count = trace->line_count - reader->whole_lines;
    trace->line_count = reader->whole_lines;
    return true;
}

static bool read_as_saved(struct trace_reader *reader, const char *line, size_t size)
{
    if (reader->number == 1 && size > 3 && memcmp(line, UTF8_BOM, 3) == 0) {
        line += 3;
        size -= 3;
    }
    reader->results +=
        size > strlen(RESULT_LEAD) && memcmp(line, RESULT_LEAD, strlen(RESULT_LEAD)) == 0;
    if (reader->results > LIMIT_STEPS || reader->number > LIMIT_TRACE_LINES)
        return bad_input(reader->err, "the trace is over the limit of %zu steps or %zu lines",
                         LIMIT_STEPS, LIMIT_TRACE_LINES);
    if (reader->only_measures || is_blank(line, size - 1))
        return true;
    if (line[size - 2] != '\r')
        return read_line(reader, line, size);
    reader->line.size = 0;
    buffer_add(&reader->line, line, size - 2);
    buffer_add_char(&reader->line, '\n');
    return read_line(reader, reader->line.data, reader->line.size);
}

bool trace_reader_add(struct trace_reader *reader, const char *bytes, size_t size)
{
    struct buffer *begun = &reader->begun;
    const char *end = bytes + size;

    if ((reader->total += size) > LIMIT_TRACE_BYTES)
        return bad_input(reader->err, "the trace is over the limit of %zu MiB",
                         LIMIT_TRACE_BYTES / MIB);
    for (const char *feed; (feed = memchr(bytes, '\n', (size_t)(end - bytes))); bytes = feed + 1) {
        const size_t length = (size_t)(feed + 1 - bytes);

        if (begun->size > 0)
            buffer_add(begun, bytes, length);
        if (!(begun->size > 0 ? read_as_saved(reader, begun->data, begun->size)
                              : read_as_saved(reader, bytes, length)))
            return false;
        begun->size = 0;
        reader->number++;
    }
    buffer_add(begun, bytes, (size_t)(end - bytes));
    return begun->size <= LIMIT_STEP_BYTES ||
           bad_line(reader->err, reader->number, "line %u is over the limit of %zu MiB",
                    reader->number, LIMIT_STEP_BYTES / MIB);
}

static void release_reader(void *context)
{
    struct trace_reader *reader = context;

    hasher_close(reader->digest);
    buffer_release(&reader->begun);
    buffer_release(&reader->line);
}

struct trace_reader *trace_reader_new(struct arena *arena, struct error *err)
{
    struct trace_reader *reader = ARENA_NEW(arena, struct trace_reader);

    *reader = (struct trace_reader){ arena, err, ARENA_NEW(arena, struct trace), .number = 1,
                                     .digest = hasher_open() };
    arena_defer(arena, release_reader, reader);
    return reader;
}

struct trace_reader *trace_measurer_new(struct arena *arena, struct error *err)
{
    struct trace_reader *reader = trace_reader_new(arena, err);

    reader->only_measures = true;
    return reader;
}

struct trace *trace_reader_finish(struct trace_reader *reader)
{
    return read_tail(reader, buffer_text(&reader->begun), reader->begun.size) ? reader->trace
                                                                              : NULL;
}

struct trace *trace_parse(struct arena *arena, const char *bytes, size_t size, struct error *err)
{
    struct trace_reader *reader = trace_reader_new(arena, err);

    return trace_reader_add(reader, bytes, size) ? trace_reader_finish(reader) : NULL;
}

const char *trace_line_bytes(const struct trace *trace, const struct trace_line *line,
                             struct buffer *scratch)
{
    return line->bytes ? line->bytes : spool_read(trace->spool, line->place, line->size, scratch);
}

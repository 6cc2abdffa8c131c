#include "report/viewer/timeline.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/json/write.h"
#include "report/replies.h"
#include "report/viewer/input.h"
#include "report/viewer/packets.h"

/* A longer pause in a capture's input starts another moment. */
#define PAUSE_MICROSECONDS 2000000

struct remark *remarks_add(struct arena *arena, struct remarks *remarks, struct remark remark)
{
    if (remarks->count == MOST_REMARKS) {
        remarks->left_out++;
        return NULL;
    }

    struct remark *added = ARENA_PUSH(arena, remarks->items, remarks->count);
    *added = remark;
    return added;
}

const char *remark_text(struct arena *arena, const struct remark *remark)
{
    struct buffer text = { 0 };

    if (remark->text)
        return remark->text;
    for (size_t i = 0; i < remark->typed_count; i++)
        utf8_add(&text, remark->typed[i]);
    return buffer_finish(&text, arena);
}

const char *moment_id(struct arena *arena, const struct moment *moment)
{
    switch (moment->kind) {
    case MOMENT_START:
        return "start";
    case MOMENT_STEP:
        return text_numbered(arena, "step-", moment->index - 1);
    case MOMENT_END:
        return "end";
    case MOMENT_CLEANUP:
        return "cleanup";
    default:
        return text_numbered(arena, "event-", moment->index);
    }
}

static struct moment *add_moment(struct timeline *timeline, enum moment_kind kind)
{
    struct moment *moment = ARENA_NEW(timeline->arena, struct moment);

    moment->kind = kind;
    moment->index = timeline->count;
    *ARENA_PUSH(timeline->arena, timeline->moments, timeline->count) = moment;
    return moment;
}

struct peer *timeline_peer(const struct timeline *timeline, size_t conn)
{
    char number[24];

    snprintf(number, sizeof number, "%zu", conn);

    const size_t *place = table_find(&timeline->peer_places, number);
    return place ? timeline->peers[*place - 1] : NULL;
}

/* NULL unless the line is about a connection. */
static struct peer *peer_of(struct timeline *timeline, const struct trace_line *line)
{
    struct arena *arena = timeline->arena;
    size_t conn = 0;

    if (!(text_equal(line->type, "packet") || text_equal(line->type, "input") ||
          text_equal(line->type, "wire")) ||
        !json_to_count(json_get(line->fields, "conn"), &conn))
        return NULL;

    struct peer *peer = timeline_peer(timeline, conn);
    size_t time = 0;
    if (!peer) {
        peer = ARENA_NEW(arena, struct peer);
        peer->conn = conn;
        *ARENA_PUSH(arena, timeline->peers, timeline->peer_count) = peer;
        *table_at(arena, &timeline->peer_places, text_numbered(arena, "", conn)) =
            timeline->peer_count;
    }
    if (json_to_count(json_get(line->fields, "time"), &time))
        peer->time = time;
    return peer;
}

static void tell_traffic(struct arena *arena, struct moment *moment, struct peer *peer,
                         const struct trace_line *line)
{
    struct wire_event event;

    peer->opened = peer->opened ? peer->opened : moment;
    peer->latest = moment;
    moment->last_line = line;
    if (text_equal(line->type, "packet"))
        tell_packet(arena, moment, peer, line->fields);
    if (event_from_json(line->type, line->fields, &event) != EVENT_READ)
        return;
    tell_input(arena, &moment->input, peer, &event);
    if (text_equal(line->type, "wire"))
        tell_wire(arena, moment, peer, &event);
}

static void note(struct arena *arena, struct moment *moment, const char *kind, const char *text)
{
    if (text && !text_is_blank(text))
        remarks_add(arena, &moment->notes, (struct remark){ .kind = kind, .text = text });
}

static void tell_reply(struct arena *arena, struct moment *moment, const struct json *reply)
{
    note(arena, moment, "Model's reasoning", json_get_text(reply, "reasoning"));
    note(arena, moment, "Model", json_get_text(reply, "text"));
    JSON_EACH (it, json_get(reply, "calls")) {
        if (json_get(it.value, "error"))
            note(arena, moment, "Not run",
                 arena_printf(arena, "%s: %s\n%s", json_get_text(it.value, "name"),
                              json_get_text(it.value, "error"),
                              json_to_text(arena, json_get(it.value, "arguments"))));
    }
    note(arena, moment, "Note", describe_ending(json_get_text(reply, "ended")));
}

/* What follows the last whole step belongs to the end. */
static struct moment *step_or_end(const struct timeline *timeline, size_t step)
{
    return step + 1 <= timeline->trace->step_count ? timeline_step(timeline, step) : timeline->end;
}

static void tell_line(struct timeline *timeline, struct moment *moment,
                      const struct trace_line *line)
{
    struct arena *arena = timeline->arena;
    const struct json *fields = line->fields;
    struct peer *peer = peer_of(timeline, line);

    if (peer)
        tell_traffic(arena, moment, peer, line);
    else if (text_equal(line->type, "reply")) /* It is why the next step was taken. */
        tell_reply(arena, step_or_end(timeline, line->step + 1), fields);
    else if (text_equal(line->type, "fault"))
        note(arena, moment, "Fault", json_get_text(fields, "kind"));
    else if (text_equal(line->type, "exchange"))
        note(arena, moment, "Passed on",
             arena_printf(arena, "%s %s", json_get_text(fields, "method"),
                          json_brief(arena, json_get(fields, "params"))));
    else if (text_equal(line->type, "call") && moment == timeline->end)
        note(arena, moment, "Never answered",
             arena_printf(arena, "%s %s", json_get_text(fields, "uri"),
                          json_to_text(arena, json_get(fields, "payload"))));
}

static void tell_run(struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    struct moment *cleanup = NULL;

    for (size_t i = 0; i < trace->step_count; i++)
        add_moment(timeline, MOMENT_STEP);
    timeline->end = add_moment(timeline, MOMENT_END);
    for (size_t i = 0; i < trace->line_count + trace->stray_count; i++) {
        const struct trace_line *line = &trace->lines[i];

        if (!cleanup && text_equal(line->type, "cleanup"))
            cleanup = add_moment(timeline, MOMENT_CLEANUP);
        tell_line(timeline, cleanup ? cleanup : step_or_end(timeline, line->step), line);
    }
}

static enum moment_kind kind_of_line(const struct peer *peer, const struct trace_line *line)
{
    const char *event = json_get_text(line->fields, "event");

    if (!peer->latest)
        return MOMENT_OPEN;
    if (text_equal(line->type, "input"))
        return MOMENT_INPUT;
    if (text_equal(line->type, "wire") || text_equal(event, "gap"))
        return MOMENT_WIRE;
    return *event ? MOMENT_CLOSE : peer->latest->kind;
}

/* A connection's lines of one kind share a moment. */
static struct moment *moment_in_capture(struct timeline *timeline, struct peer *peer,
                                        const struct trace_line *line)
{
    const enum moment_kind kind = kind_of_line(peer, line);
    struct moment *moment = peer->latest;

    if (text_equal(line->type, "input")) {
        if (moment && (peer->time > peer->input_time + PAUSE_MICROSECONDS ||
                       moment->input.count == MOST_REMARKS))
            moment = NULL;
        peer->input_time = peer->time;
    }
    if (moment && moment->kind == kind)
        return moment;
    moment = add_moment(timeline, kind);
    if (peer->latest)
        peer->latest->next = moment;
    moment->conn = peer->conn;
    moment->time = peer->time;
    if (kind == MOMENT_INPUT)
        peer->last_input = moment;
    return moment;
}

/* A packet of data goes with what was decoded from it, which is on the next line. */
static const struct trace_line *deciding_line(const struct trace *trace, size_t index)
{
    const struct trace_line *line = &trace->lines[index];
    const struct trace_line *next = index + 1 < trace->line_count ? line + 1 : line;
    const bool decoded = text_equal(next->type, "input") || text_equal(next->type, "wire");

    return decoded && text_equal(line->type, "packet") && !json_get(line->fields, "event") &&
                   json_equal(json_get(line->fields, "conn"), json_get(next->fields, "conn"))
               ? next
               : line;
}

static int compare_times(const void *left, const void *right)
{
    const struct moment *a = *(const struct moment *const *)left;
    const struct moment *b = *(const struct moment *const *)right;

    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->index < b->index ? -1 : a->index > b->index;
}

static void tell_capture(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->trace->line_count; i++) {
        const struct trace_line *line = &timeline->trace->lines[i];
        struct peer *peer = peer_of(timeline, line);

        if (peer)
            tell_traffic(timeline->arena,
                         moment_in_capture(timeline, peer, deciding_line(timeline->trace, i)), peer,
                         line);
    }
    qsort(timeline->moments, timeline->count, sizeof(struct moment *), compare_times);
    for (size_t i = 0; i < timeline->count; i++)
        timeline->moments[i]->index = i;
    timeline->end = add_moment(timeline, MOMENT_END);
}

/* A capture has no steps, so there only a failure's sentence says which connection it is about. */
static struct moment *moment_to_blame(const struct timeline *timeline,
                                      const struct failure *failure)
{
    static const char lead[] = "connection ";
    const char *named = strstr(failure->message, lead);

    if (failure->step < timeline->trace->step_count)
        return timeline_step(timeline, failure->step);

    const struct peer *peer =
        named ? timeline_peer(timeline, strtoull(named + strlen(lead), NULL, 10)) : NULL;
    if (!peer)
        return timeline->end;
    return peer->last_input && text_ends(failure->check, "-left-down") ? peer->last_input
                                                                       : peer->opened;
}

struct timeline *timeline_of(struct arena *arena, const struct trace *trace,
                             const struct verdict *verdict)
{
    struct timeline *timeline = ARENA_NEW(arena, struct timeline);
    const size_t failure_count = verdict ? verdict->count : 0;

    timeline->arena = arena;
    timeline->trace = trace;
    timeline->is_capture = trace->step_count == 0 && (trace->capture || trace->traffic) &&
                           !header_is_live(trace->header);
    add_moment(timeline, MOMENT_START);
    if (timeline->is_capture)
        tell_capture(timeline);
    else
        tell_run(timeline);
    timeline->blamed = ARENA_ARRAY(arena, struct moment *, failure_count);
    for (size_t i = 0; i < failure_count; i++) {
        struct moment *moment = moment_to_blame(timeline, &verdict->failures[i]);

        timeline->blamed[i] = moment;
        *ARENA_PUSH(arena, moment->failures, moment->failure_count) = verdict->failures[i];
    }
    return timeline;
}

#include "oracle/capture.h"

#include "oracle/rules/rules.h"

static const char *const sides[] = { "client", "server" };

static bool is_read_from_start(const struct flow *flow)
{
    return flow->bytes > 0 && !(flow->why && flow->stop == WIRE_GAP && flow->offset == 0);
}

/* With a part of the talk missing, the rest can only seem to be out of turn. */
static bool is_whole(const struct connection *connection)
{
    return !connection->joined && is_read_from_start(&connection->flows[SIDE_CLIENT]) &&
           is_read_from_start(&connection->flows[SIDE_SERVER]);
}

static void judge_streams(struct hearing *hearing, const struct connection *connection)
{
    for (size_t side = 0; side < COUNT_OF(sides) && is_whole(connection); side++) {
        const struct flow *flow = &connection->flows[side];

        if (flow->why && flow->stop == WIRE_MALFORMED)
            hearing_fail(hearing, FAILURE_INVARIANT, "no-malformed-stream", NO_STEP,
                         "the %s's stream on %s is malformed at byte %zu: %s", sides[side],
                         connection_name(hearing->arena, connection), flow->offset, flow->why);
    }
}

/* An RDP server's refusal is a part of negotiating, after which the client tries again. */
static void judge_login(struct hearing *hearing, const struct connection *connection)
{
    const bool turned_away = connection->refusal && connection->width == 0 &&
                             connection->protocol && text_equal(connection->protocol, "vnc");

    if (connection->login_failed || turned_away)
        hearing_fail(hearing, FAILURE_GOAL, "no-login-failed", NO_STEP,
                     "the log-in failed on %s%s%s", connection_name(hearing->arena, connection),
                     connection->refusal ? ": " : "",
                     connection->refusal ? connection->refusal : "");
}

struct texts unread_of_connection(struct arena *arena, const struct connection *connection)
{
    struct texts notes = { 0 };

    if (connection->joined)
        texts_add(arena, &notes, "the handshake, which came before the capture began");
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        const struct flow *flow = &connection->flows[side];

        if (flow->unseen) {
            texts_add(arena, &notes,
                      arena_printf(arena,
                                   "all that the %s sent, since the capture has only one direction",
                                   sides[side]));
            continue;
        }
        if (flow->why)
            texts_add(arena, &notes,
                      arena_printf(arena, "the %s's stream from byte %zu on (%s: %s)", sides[side],
                                   flow->offset, wire_kind_name(flow->stop), flow->why));
        if (flow->gaps && !(flow->why && flow->stop == WIRE_GAP))
            texts_add(arena, &notes,
                      arena_printf(arena, "a gap in the %s's stream, whose bytes were not captured",
                                   sides[side]));
    }
    return notes;
}

static void note_count(struct arena *arena, struct texts *notes, const struct json *number,
                       const char *noun, const char *what)
{
    size_t count = 0;

    if (json_to_count(number, &count) && count > 0)
        texts_add(arena, notes,
                  arena_printf(arena, "%zu %s%s %s", count, noun, count == 1 ? "" : "s", what));
}

struct texts unread_of_capture(struct arena *arena, const struct json *capture, size_t connections)
{
    const char *ending = json_get_text(capture, "ending");
    struct texts notes = { 0 };

    if (text_equal(ending, CAPTURE_CUT_OFF))
        texts_add(arena, &notes, "the end of the capture, whose file is cut off");
    else if (text_equal(ending, CAPTURE_DAMAGED))
        texts_add(arena, &notes, "the rest of the capture, whose file is damaged");
    note_count(arena, &notes, json_get(capture, "rdp_udp_frames"), "frame",
               "of RDP over UDP, which is encrypted and is not decoded");
    note_count(arena, &notes, json_get(capture, "suspect_connections"), "TCP connection",
               "on VNC's or RDP's ports, but with no handshake of either in the capture");
    note_count(arena, &notes, json_get(capture, "unreadable_frames"), "frame",
               "of an unknown link type, or with headers that are cut short or damaged");
    if (connections == 0 || json_get_count(capture, "suspect_connections") > 0)
        note_count(arena, &notes, json_get(capture, "snapped_frames"), "frame",
                   "beyond the snap length, which may hide a handshake; capture with -s 0");
    if (connections == 0)
        texts_add(arena, &notes, "any RFB or RDP over TCP, since the capture shows none");
    return notes;
}

void judge_captured_connection(struct hearing *hearing, const struct connection *connection)
{
    struct arena *arena = hearing->arena;
    const struct texts unread = unread_of_connection(arena, connection);

    judge_login(hearing, connection);
    judge_streams(hearing, connection);
    /* A reset from the other side would have had no answer. */
    if (!connection_is_one_way(connection))
        judge_left_open(hearing, connection);
    /* The release may be in the part that was not read. */
    if (!connection->flows[SIDE_CLIENT].why)
        judge_left_down(hearing, connection);
    if (unread.count > 0 && !hearing->verdict.unread)
        hearing->verdict.unread =
            arena_printf(arena, "on connection %zu, %s", connection->conn, unread.items[0]);
}

struct verdict judge_capture(struct arena *arena, const struct trace *trace)
{
    const size_t count = traffic_count(trace->traffic);
    const struct texts unread = unread_of_capture(arena, trace->capture, count);
    struct hearing hearing = { .arena = arena, .trace = trace };

    for (size_t i = 0; i < count && hearing.verdict.count < CAPTURE_MOST_FAILURES; i++)
        judge_captured_connection(&hearing, trace->traffic->connections[i]);
    if (hearing.verdict.count > CAPTURE_MOST_FAILURES)
        hearing.verdict.count = CAPTURE_MOST_FAILURES;
    if (unread.count > 0 && !hearing.verdict.unread)
        hearing.verdict.unread = unread.items[0];
    /* Its gaps are what redaction took out, so it says itself whether all had been read. */
    if (header_is_redacted(trace->header))
        hearing.verdict.unread = json_is_true(JSON_AT(trace->header, "redacted", "unread"))
                                     ? "a part of the capture from which this was redacted"
                                     : NULL;
    return hearing.verdict;
}

#include "wire/journal.h"

#include "oracle/rules/rules.h"
#include "tests/unit/wire/talk.h"

static const struct {
    const char *name;
    const char *protocol;
    const char *typed;
    const char *findings;
} recordings[] = {
    { "vnc-clean", "vnc", "Q3 revenue 1480000\n", "" },
    { "vnc-stuck-key", "vnc", "",
      "no-key-left-down: the key Control_L, pressed at step 7, was never released on connection "
      "1\n" },
    { "vnc-still-open", "vnc", "still here\n",
      "no-connection-left: connection 1, opened at step 7, was never closed\n" },
    { "vnc-websocket", "vnc", "hello novnc\n", "" },
    { "rdp-plain", "rdp", "hello rdp\n", "" },
    { "rdp-tls", "rdp", "", "" },
};

static const char *findings_of(const struct traffic *traffic)
{
    const struct trace trace = { .traffic = traffic };
    struct judging judging = { .arena = scratch, .trace = &trace };
    struct buffer text = { 0 };

    judge_traffic(&judging);
    for (size_t i = 0; i < judging.verdict.count; i++) {
        const struct failure *failure = &judging.verdict.failures[i];

        assert_int_equal(failure->kind, FAILURE_TEARDOWN);
        buffer_printf(&text, "%s: %s\n", failure->check, failure->message);
    }
    return buffer_finish(&text, scratch);
}

TEST(each_recording_gives_its_finding_however_it_is_cut)
{
    for (size_t i = 0; i < COUNT_OF(recordings); i++) {
        const struct heard heard = hear_every_way(talk_recorded(recordings[i].name));

        assert_string_equal(heard.traffic->connections[0]->protocol, recordings[i].protocol);
        assert_string_equal(heard.typed, recordings[i].typed);
        assert_string_equal(findings_of(heard.traffic), recordings[i].findings);
        assert_null(strstr(heard.events, "malformed"));
        assert_null(strstr(heard.events, "unsupported"));
    }
}

TEST(a_real_log_on_is_zeroed_only_if_that_is_asked_for)
{
    const struct talk talk = talk_recorded("rdp-plain");
    const char *user_and_password = "640065006d006f000000640065006d006f00";

    assert_holds(hear(talk, false).client, user_and_password);
    assert_null(strstr(hear(talk, true).client, user_and_password));
}

TEST(damaged_streams_decode_the_same_however_they_are_cut)
{
    uint64_t seed = 5;

    for (size_t round = 0; round < 120; round++) {
        struct talk talk = talk_recorded(recordings[round % 5].name);

        for (size_t changes = 1 + pick(&seed, 6); changes > 0; changes--) {
            const struct packet *packet = &talk.packets[pick(&seed, talk.count)];

            if (packet->size > 0)
                packet->data[pick(&seed, packet->size < 40 ? packet->size : 40)] =
                    (uint8_t)pick(&seed, 256);
        }

        const struct heard whole = hear(talk, true);
        const struct heard cut = hear(talk_cut(round % 2 ? whole.talk : talk, &seed, 60), true);
        assert_string_equal(cut.events, whole.events);
        assert_string_equal(cut.client, whole.client);
        arena_reset(scratch);
    }
}

/* Lines are YAML, and their type follows from their fields. */
static bool read_line(struct traffic *traffic, const char *yaml)
{
    const struct json *fields = value_of(arena_printf(scratch, "{%s}", yaml));

    return traffic_read_line(traffic, json_get(fields, "kind") ? "input" : "packet", fields);
}

static struct traffic *closed_connection(void)
{
    struct traffic *traffic = traffic_new(scratch);

    assert_true(read_line(traffic, "conn: 1, from: client, time: 0, event: open, server: 'a:1'"));
    assert_true(read_line(traffic, "conn: 1, from: client, time: 0, event: fin, step: 2"));
    return traffic;
}

static const char *after_keys(const char *down, const char *up)
{
    struct traffic *traffic = closed_connection();
    const char *lead = "conn: 1, step: 1, kind: key, keysym:";

    for (int repeat = 0; repeat < 2; repeat++)
        assert_true(read_line(traffic, arena_printf(scratch, "%s %s, down: true", lead, down)));
    assert_true(read_line(traffic, arena_printf(scratch, "%s %s, down: false", lead, up)));
    return findings_of(traffic);
}

TEST(a_release_pairs_with_the_same_key_by_any_name)
{
    assert_string_equal(after_keys("65", "97"), "");
    assert_string_equal(after_keys("35", "51"), "");
    assert_string_equal(after_keys("419", "16777538"), ""); /* Latin-2's Ł, and Unicode's ł. */
    assert_string_equal(after_keys("65511", "65513"), "");
    assert_string_equal(after_keys("167, scancode: 4", "51, scancode: 4"), "");
    assert_holds(after_keys("97, scancode: 30", "97, scancode: 16"), "the key \"a\"");
    assert_holds(after_keys("0, scancode: 16", "0, scancode: 17"), "with scancode 0x10");
    assert_string_equal(after_keys("65505", "65506"),
                        "no-key-left-down: the key Shift_L, pressed at step 1, was never released "
                        "on connection 1 to a:1\n");
}

TEST(a_button_left_down_is_named_with_the_step_that_pressed_it)
{
    struct traffic *traffic = closed_connection();

    assert_true(read_line(traffic, "conn: 1, step: 3, kind: pointer, x: 0, y: 0, buttons: 5"));
    assert_true(read_line(traffic, "conn: 1, step: 4, kind: pointer, x: 9, y: 0, buttons: 4"));
    assert_string_equal(findings_of(traffic),
                        "no-button-left-down: the right button, pressed at step 3, was never "
                        "released on connection 1 to a:1\n");
}

TEST(the_kernels_word_replaces_the_taps)
{
    struct traffic *traffic = closed_connection();
    const struct connection *connection = traffic_find(traffic, 1);

    assert_true(
        read_line(traffic, "conn: 1, from: server, time: 0, event: reset, witness: kernel"));
    assert_true(read_line(traffic, "conn: 1, from: client, time: 0, event: fin, witness: kernel"));
    assert_true(connection->by_kernel && connection->reset);
    assert_int_equal(connection->ended_step, 2);
}

TEST(lines_that_make_no_sense_are_malformed)
{
    struct traffic *traffic = closed_connection();

    assert_false(read_line(traffic, "conn: 1, from: client, time: 0, event: open"));
    assert_false(read_line(traffic, "conn: 1, from: client, time: 0, data: abc"));
    assert_false(read_line(traffic, "conn: 2, kind: key, keysym: 97, down: true"));
    assert_false(read_line(traffic, "conn: 1, kind: key, keysym: 97"));
    assert_true(read_line(traffic, "conn: 9007199254740991, from: client, time: 0, size: 1"));
    assert_int_equal(traffic_find(traffic, 9007199254740991)->flows[SIDE_CLIENT].bytes, 1);
    assert_int_equal(traffic->count, 2);
}

TEST(the_drivers_word_counts_under_encryption_and_until_the_cleanup)
{
    struct journal *journal = journal_open(true);
    struct talk talk = talk_of("S 'RFB 003.008\n' C 160301 0200 01");
    struct buffer out = { 0 };
    struct input key = { .keysym = 'a', .down = true };

    talk.packets[1].conn = 2;
    for (size_t conn = 1; conn <= 2; conn++) {
        journal_packet(journal, &out, 0, &talk.packets[conn - 1]);
        journal_sent(journal, &out, 1, conn, (struct inputs){ &key, 1 });
        journal_copied(journal, &out, 1, conn, "text");
        assert_int_equal(strstr(buffer_text(&out), "\"input\"") != NULL, conn == 2);
    }
    journal_cleanup(journal, &out);
    key.down = false;
    journal_sent(journal, &out, NO_STEP, 2, (struct inputs){ &key, 1 });
    assert_holds(buffer_finish(&out, scratch),
                 "{\"type\":\"input\",\"conn\":2,\"kind\":\"key\",\"keysym\":97,\"down\":false,"
                 "\"source\":\"driver\",\"hash\"");
    assert_holds(findings_of(journal_traffic(journal)), "the key \"a\", pressed at step 1,");
    journal_close(journal);
}

TESTS(CASE(each_recording_gives_its_finding_however_it_is_cut),
      CASE(a_real_log_on_is_zeroed_only_if_that_is_asked_for),
      CASE(damaged_streams_decode_the_same_however_they_are_cut),
      CASE(a_release_pairs_with_the_same_key_by_any_name),
      CASE(a_button_left_down_is_named_with_the_step_that_pressed_it),
      CASE(the_kernels_word_replaces_the_taps), CASE(lines_that_make_no_sense_are_malformed),
      CASE(the_drivers_word_counts_under_encryption_and_until_the_cleanup))

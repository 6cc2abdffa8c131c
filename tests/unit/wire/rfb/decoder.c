#include "tests/unit/wire/talk.h"

#define V3 "S 'RFB 003.003\n' C 'RFB 003.003\n'"
#define V7 "S 'RFB 003.008\n' C 'RFB 003.007\n'"
#define V8 "S 'RFB 003.008\n' C 'RFB 003.008\n'"
#define INIT "C 01 S 0280 01e0 00*20 "
#define OPEN V8 "S 0101 C 01 S 00*4 " INIT
#define KEY_A "C 0401 0000 00000061"
#define VENCRYPT V8 "S 0113 C 13 S 0002 C 0002 S 00 01"

static struct heard heard_of(const char *script)
{
    return hear_every_way(talk_of(script));
}

/* Each secret byte is 5e. */
static const char *const handshakes[] = {
    V3 "S 00000001",
    V3 "S 00000002 cc*16 C 5e*16 S 00*4 ",
    V7 "S 0101 C 01",
    V7 "S 020102 C 02 S cc*16 C 5e*16 S 00*4 ",
    V8 "S 0102 C 02 S cc*16 C 5e*16 S 00*4 ",
    V8 "S 0110 C 10 S 00*4 00*4 00*4 ",
    V8 "S 0110 C 10 S 00000001 aa*16 C 00*4 S 00000001 aa*16 C 00000002 S cc*16 C 5e*16 S 00*4 ",
    V8 "S 0110 C 10 S 00*4 00000001 aa*16 C 00000081 00000002 00000003 5e*5 S 00*4 ",
    V8 "S 0171 C 71 S cc*24 C 5e*328 S 00*4 ",
    VENCRYPT "00000100 C 00000100 00000004 00000006 5e*10 S 00*4 ",
    VENCRYPT "00000002 C 00000002 S cc*16 C 5e*16 S 00*4 ",
    "S 'RFB 003.889\n' C 'RFB 003.889\n' S 011e C 1e S 0002 0020 cc*64 C 5e*160 S 00*4 ",
};

TEST(every_handshake_is_followed_and_only_its_secret_is_zeroed)
{
    for (size_t i = 0; i < COUNT_OF(handshakes); i++) {
        const struct talk talk = talk_of(arena_printf(scratch, "%s" INIT KEY_A, handshakes[i]));
        const struct heard heard = hear_every_way(talk);
        char *wanted = arena_strdup(scratch, hear(talk, false).client);

        assert_int_equal(strstr(wanted, "5e5e") != NULL,
                         heard.traffic->connections[0]->credentials);
        for (char *at = wanted; (at = strstr(at, "5e"));)
            memset(at, '0', 2);
        assert_string_equal(heard.client, wanted);
        assert_holds(heard.events, "screen 480 640\nkey true 97\n");
    }
}

TEST(in_a_websocket_the_secret_unmasks_to_zeros)
{
    for (size_t i = 0; i < 2 * COUNT_OF(handshakes); i++) {
        const bool base64 = i % 2;
        const struct talk talk = talk_of(arena_printf(scratch, "%s" INIT KEY_A, handshakes[i / 2]));
        const struct heard bare = hear(talk, true);
        const struct heard heard = hear_every_way(talk_in_websocket(talk, base64));

        assert_string_equal(heard.events,
                            arena_printf(scratch, "protocol http\nwebsocket\n%s", bare.events));
        assert_string_equal(heard.client, hear(talk_in_websocket(bare.talk, base64), false).client);
    }
}

TEST(a_secret_that_ends_within_a_base64_digit_spares_the_next_byte)
{
    const struct talk talk = talk_of(V8 "S 0102 C 02 S cc*16 C ff*16 01 0401 0000 00000061");
    const struct heard heard = hear_every_way(talk_in_websocket(talk, true));

    assert_string_equal(heard.typed, "a");
    assert_string_equal(heard.client,
                        hear(talk_in_websocket(hear(talk, true).talk, true), false).client);
}

TEST(when_the_handshake_cannot_be_followed_the_rest_is_zeroed)
{
    static const char *const lost[] = {
        V8 "S 0114 C 14 5e*40 ",
        V8 "S 0105 C 05 5e*40 ",
        V8 "S 0102 C 02 | 5e*8 ",
        V3 "S | cc*16 C 5e*16 ",
        V8 "S 011e C 1e S | C 5e*256 ",
        "C 'GET / HTTP/1.1\r\n\r\n' S | C 8284 00*4 5e*4 ",
        "C 'GET / HTTP/1.1\r\n\r\n' C 8284 00*4 5e*4 ",
    };

    for (size_t i = 0; i < COUNT_OF(lost); i++) {
        const struct heard heard = heard_of(lost[i]);

        assert_null(strstr(heard.client, "5e"));
        assert_non_null(heard.traffic->connections[0]->flows[SIDE_CLIENT].why);
    }
}

TEST(tls_is_reported_with_its_place_and_kept)
{
    const struct heard inside = heard_of(VENCRYPT "00000105 C 00000105 S 01 C 160301 5e5e");

    assert_holds(inside.events, "encrypted client 19 TLS\nencrypted server 23 TLS\n");
    assert_holds(inside.client, "1603015e5e");
    assert_string_equal(heard_of("C 160301 0200 01 5e").events,
                        "protocol tls\nencrypted client 0 TLS\nencrypted server 0 TLS\n");
}

TEST(refusals_keep_their_reasons)
{
    assert_holds(heard_of(V8 "S 0102 C 02 S cc*16 C 5e*16 S 00000001 00000002 'no'").events,
                 "login-failed\nrefused no\n");
    assert_holds(heard_of(V8 "S 00 00000004 'busy'").events, "refused busy\n");
    assert_holds(heard_of(V3 "S 00*4 00000004 'busy'").events, "refused busy\n");
}

TEST(http_credentials_are_zeroed)
{
    const struct heard heard =
        heard_of("C 'GET / HTTP/1.1\r\nAUTHORIZATION:^^\r\n ^\r\nHost: a\r\ncookie:^\r\n\r\n'"
                 "S 'HTTP/1.1 401 No\r\n\r\n'");

    assert_null(strstr(heard.client, "5e"));
    assert_holds(heard.client, "3a00000d0a20000d0a486f73743a2061");
    assert_holds(heard.events, "refused HTTP 401\n");
}

TEST(messages_that_are_not_input_keep_the_stream_in_step)
{
    assert_string_equal(heard_of(OPEN "C 00*20 0200 0002 00*8 03*10 96*10 f8 00*7 03 ff*3 "
                                      "fb 00*5 0200 ff*32 ff01 0002 ff*6 fa*4 06 00*3 fffffffc"
                                      "02000001" KEY_A)
                            .typed,
                        "a");
}

TEST(input_is_decoded)
{
    assert_holds(heard_of(OPEN "C 05 01 0010 0020 ff00 0001 0000ff52 000000c8").events,
                 "pointer 1 16 32\nkey true 65362 57416\n");
    assert_holds(heard_of(OPEN "C 0200 0001 fffffec4 05 81 0001 0002 02" KEY_A).events,
                 "pointer 257 1 2\nkey true 97\n");
    assert_string_equal(
        heard_of(OPEN "C 0401 0000 000001bf 0401 0000 000006c1 0401 0000 01000142").typed, "żаł");
}

TEST(both_clipboards_are_decoded)
{
    assert_holds(heard_of(OPEN "C 06 00*3 00000004 'caf' e9").events, "clipboard café\n");
    assert_holds(
        heard_of(OPEN "C 06 00*3 ffffffeb 10000001 7801 00 0a00 f5ff 00000006 'zł\r\n' 00").events,
        "clipboard zł\n\n");
}

TEST(a_huge_clipboard_is_clipped_and_passed)
{
    const struct heard heard = hear(talk_of(OPEN "C 06 00*3 00110000 61*1114112 " KEY_A), true);

    assert_holds(heard.events, "clipboard true aaa");
    assert_true(strlen(heard.events) < 1114112);
    assert_string_equal(heard.typed, "a");
}

TEST(only_a_gap_in_the_clients_stream_stops_its_input)
{
    const struct heard stopped = heard_of(OPEN "C |" KEY_A);

    assert_string_equal(heard_of(OPEN "S | 00" KEY_A).typed, "a");
    assert_string_equal(stopped.typed, "");
    assert_holds(stopped.events, "gap client 14 ");
    assert_holds(heard_of(OPEN KEY_A "40").events, "malformed client 22 RFB message type 64");
}

TESTS(CASE(every_handshake_is_followed_and_only_its_secret_is_zeroed),
      CASE(in_a_websocket_the_secret_unmasks_to_zeros),
      CASE(a_secret_that_ends_within_a_base64_digit_spares_the_next_byte),
      CASE(when_the_handshake_cannot_be_followed_the_rest_is_zeroed),
      CASE(tls_is_reported_with_its_place_and_kept), CASE(refusals_keep_their_reasons),
      CASE(http_credentials_are_zeroed), CASE(messages_that_are_not_input_keep_the_stream_in_step),
      CASE(input_is_decoded), CASE(both_clipboards_are_decoded),
      CASE(a_huge_clipboard_is_clipped_and_passed),
      CASE(only_a_gap_in_the_clients_stream_stops_its_input))

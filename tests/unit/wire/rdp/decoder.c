#include "tests/unit/wire/talk.h"

#define REQUEST "C 0300000b 06e0 00*5 "
#define CONFIRM(negotiation) "S 03000013 0ed0 00*5 " negotiation

/* The screen is 800x600, and `cliprdr` is channel 1005. */
#define SETTINGS(layout)                                                                           \
    REQUEST CONFIRM(                                                                               \
        "02000800 00*4 ") "C 03000042 02f080 7f65 'Duca' 34"                                       \
                          "01c0 1400 00*4 2003 5802 00*4 " layout                                  \
                          "03c0 2000 02000000 'rdpdr' 00*7 'cliprdr' 00*5 "                        \
                          "S 0300001a 02f080 7f66 'McDn' 0c 030c 0c00 eb03 0200 ec03 ed03"
#define LOG_ON                                                                                     \
    "C 03000038 02f080 640007 03eb 70 2a 4000 0000 00*4 10000000 0200 0400 0400 00*4 "             \
    "5e5e 0000 5e*4 0000 5e*4 0000 aa*4 "
#define US SETTINGS("09040000") LOG_ON
#define POLISH SETTINGS("15040000") LOG_ON

static struct heard heard_of(const char *script)
{
    return hear_every_way(talk_of(script));
}

TEST(the_log_on_is_zeroed_and_its_lengths_are_kept)
{
    const struct heard heard = heard_of(US);

    assert_holds(heard.events, "screen 600 800\nlayout 1033\ncredentials 2 4 4 RDP log-on\n");
    assert_null(strstr(heard.client, "5e"));
    assert_holds(heard.client, "aaaaaaaa");
}

TEST(standard_encryption_hides_the_exchange_and_the_log_on)
{
    const struct heard heard = heard_of(
        SETTINGS("09040000") "C 0300001a 02f080 640007 03eb 70 0c 0102 0000 5e*8 "
                             "0300001b 02f080 640007 03eb 70 800c 4800 0000 5e*8 c4 aa*8 ");

    assert_null(strstr(heard.client, "5e"));
    assert_holds(heard.client, "c4aaaa");
    assert_holds(heard.events, "encrypted client 130 RDP's standard encryption\n");
}

TEST(the_negotiation_says_why_nothing_more_can_be_read)
{
    assert_holds(heard_of(REQUEST CONFIRM("03000800 05000000")).events,
                 "refused the server requires NLA\n");
    assert_holds(heard_of(REQUEST CONFIRM("02000800 02000000") "C 160301").events,
                 "security nla\nencrypted client 11 TLS with NLA\n");
}

TEST(keysyms_follow_shift_and_the_locks)
{
    assert_string_equal(heard_of(US "C 180e 002a 001e 0003 012a 011e 001e").typed, "A@a");
    assert_string_equal(heard_of(US "C 140b 66 001e 0003 002a 001e").typed, "A2a");
    assert_string_equal(heard_of(US "C 140b 62 003a 013a 001e 004f").typed, "A1");
    assert_holds(heard_of(US "C 100a 002a 001e 012a 011e").events, "key false 65 30\n");
}

TEST(keysyms_follow_the_layout)
{
    assert_string_equal(heard_of(POLISH "C 180e 0238 002c 002a 0026 0338 0026").typed, "żŁL");
    assert_string_equal(heard_of(US "C 0806 0238 002c").typed, "z");
    assert_holds(heard_of(SETTINGS("0c040000") LOG_ON "C 0806 0010 001c").events,
                 "key true 0 16\nkey true 65293 28\n");
}

TEST(unicode_keys_join_their_surrogates)
{
    const struct heard heard = heard_of(US "C 1814 804201 814201 803dd8 813dd8 8000de 8100de");

    assert_string_equal(heard.typed, "ł😀");
    assert_int_equal(heard.traffic->connections[0]->key_count, 0);
}

TEST(a_synchronisation_releases_the_keys)
{
    assert_int_equal(heard_of(US "C 0404 001d").traffic->connections[0]->key_count, 1);
    assert_int_equal(heard_of(US "C 0805 001d 60").traffic->connections[0]->key_count, 0);
}

TEST(the_pointer_reads_as_it_does_over_vnc)
{
    assert_holds(heard_of(US "C 0c17 20 00a0 0100 0200 20 8803 00*4 20 0020 0300 0400").events,
                 "pointer 4 1 2\npointer 20 1 2\npointer 4 1 2\npointer 0 3 4\n");
}

TEST(the_slow_path_is_decoded)
{
    assert_holds(heard_of(US "C 0300003c 02f080 640007 03eb 70 2e 2e00 1700 00*10 1c 00*3 0200 0000"
                             "00*4 0400 0001 4800 0000 00*4 0180 0090 0500 0600")
                     .events,
                 "key true 65362 57416\npointer 1 5 6\n");
}

TEST(the_clipboard_is_joined_from_its_chunks)
{
    assert_holds(heard_of(US "S 03000022 02f080 680007 03ed 70 14 0c000000 03000000"
                             "0400 0000 04000000 0d000000"
                             "C 03000020 02f080 640007 03ed 70 12 0e000000 01000000"
                             "0500 0100 06000000 7a00"
                             "C 0300001a 02f080 640007 03ed 70 0c 0e000000 02000000 4201 0000")
                     .events,
                 "clipboard zł\n");
}

TESTS(CASE(the_log_on_is_zeroed_and_its_lengths_are_kept),
      CASE(standard_encryption_hides_the_exchange_and_the_log_on),
      CASE(the_negotiation_says_why_nothing_more_can_be_read),
      CASE(keysyms_follow_shift_and_the_locks), CASE(keysyms_follow_the_layout),
      CASE(unicode_keys_join_their_surrogates), CASE(a_synchronisation_releases_the_keys),
      CASE(the_pointer_reads_as_it_does_over_vnc), CASE(the_slow_path_is_decoded),
      CASE(the_clipboard_is_joined_from_its_chunks))

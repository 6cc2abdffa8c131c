#include "tests/unit/unit.h"

#include "os/endpoint.h"

static const char *read_as(const char *text)
{
    struct endpoint end;

    return endpoint_parse(text, &end) ? arena_printf(scratch, "%s %d", end.host, end.port) : "bad";
}

TEST(a_host_and_a_port_are_told_apart)
{
    static const char *const bad[] = { "a:",   "a:65536", "a:-1",    "a:1:2",  "::1",
                                       "[::1", "[::1]x",  "[a.b]:1", "[v1.a]", "u@a:1",
                                       "a/b",  "a b",     "[::1%lo" };

    assert_string_equal(read_as("my_host.example:65535"), "my_host.example 65535");
    assert_string_equal(read_as("127.0.0.1"), "127.0.0.1 -1");
    assert_string_equal(read_as(":0"), " 0");
    assert_string_equal(read_as("[::1]:80"), "::1 80");
    assert_string_equal(read_as("[fe80::1%eth0]:5901"), "fe80::1%eth0 5901");
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_string_equal(read_as(bad[i]), "bad");
}

TEST(only_what_can_mean_no_other_machine_is_loopback)
{
    const struct texts own = TEXTS("LocalHost:1", "127.9.0.1", "[::1]", "[::ffff:127.0.0.1]:5");
    const struct texts other =
        TEXTS("", "0.0.0.0", "[::]", "127.0.0.1.example", "localhost.example", "localhost@example",
              "example#localhost", "[::ffff:10.0.0.1]");

    for (size_t i = 0; i < own.count; i++)
        assert_true(endpoint_is_loopback(own.items[i]));
    for (size_t i = 0; i < other.count; i++)
        assert_false(endpoint_is_loopback(other.items[i]));
}

TESTS(CASE(a_host_and_a_port_are_told_apart), CASE(only_what_can_mean_no_other_machine_is_loopback))

#include "tests/unit/unit.h"

#include "desktop/machines/address.h"

static struct address address_of(const char *url)
{
    struct address address;
    struct address again;
    struct error err;

    assert_true(address_parse(scratch, url, &address, &err));
    /* A driver reads the normal form. */
    assert_true(address_parse(scratch, address.url, &again, &err));
    assert_string_equal(again.url, address.url);
    return address;
}

TEST(a_url_is_read_as_people_write_it)
{
    assert_string_equal(address_of(" VNC://FINANCE/ ").url, "vnc://finance:5900");
    assert_string_equal(address_of("rdp://[fe80::1%eth0]").url, "rdp://[fe80::1%eth0]:3389");
    assert_string_equal(address_of("rdp://CORP\\anna@desk").user, "CORP\\anna");
    assert_string_equal(address_of("rdp://anna@corp.example@desk").user, "anna@corp.example");
    assert_string_equal(address_of("rdp://j%C3%B3zef@desk").user, "józef");
    assert_true(address_of("wss://desk").tls && !address_of("ws://desk").tls);
}

TEST(only_a_websocket_with_no_path_gets_that_of_websockify)
{
    assert_string_equal(address_of("ws://desk").path, "/websockify");
    assert_string_equal(address_of("ws://desk?token=a").path, "/websockify?token=a");
    assert_string_equal(address_of("ws://desk/").path, "/");
    assert_string_equal(address_of("ws://desk/a@b?c=|").path, "/a@b?c=|");
}

TESTS(CASE(a_url_is_read_as_people_write_it),
      CASE(only_a_websocket_with_no_path_gets_that_of_websockify))

#include "desktop/machines/address.h"

#include <poll.h>
#include <unistd.h>

#include "os/endpoint.h"

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789._-"
#define ATTEMPT_MS 2000
#define PAUSE_MS 50

static bool refuse_password(struct error *err)
{
    return bad_input(err, "a URL must not hold a password, because others can see it; put it in "
                          "DESKPROOF_PASSWORD, or in the variable that a fleet file's "
                          "`password_env` names");
}

static bool read_protocol(struct arena *arena, const char **text, struct address *address,
                          struct error *err)
{
    static const struct {
        const char *name;
        unsigned port;
    } protocols[] = { { "vnc", 5900 }, { "rdp", 3389 }, { "ws", 80 }, { "wss", 443 } };
    const char *folded = text_fold(arena, *text);

    for (size_t i = 0; i < COUNT_OF(protocols); i++) {
        const char *prefix = arena_printf(arena, "%s://", protocols[i].name);

        if (text_starts(folded, prefix)) {
            address->protocol = protocols[i].name;
            address->port = protocols[i].port;
            address->is_websocket = *prefix == 'w';
            address->tls = text_equal(address->protocol, "wss");
            *text += strlen(prefix);
            return true;
        }
    }
    return bad_input(err, "the URL must start with vnc://, rdp://, ws:// or wss://%s",
                     text_starts(folded, "http")
                         ? "; for a noVNC page, give its WebSocket, as in ws://host:6080/websockify"
                         : ", as in vnc://127.0.0.1:5901");
}

/* Not by the rules of a URL, which would refuse DOMAIN\anna and anna@example.com. */
static bool read_user(struct arena *arena, const char **text, struct address *address,
                      struct error *err)
{
    /* Only a WebSocket's path may hold an @, so elsewhere a password may hold a slash. */
    const size_t span = address->is_websocket ? strcspn(*text, "/?#") : strlen(*text);
    const char *at = memrchr(*text, '@', span);

    if (!at)
        return true;
    if (memchr(*text, ':', (size_t)(at - *text)))
        return refuse_password(err);
    if (!text_equal(address->protocol, "rdp"))
        return bad_input(err, "only an rdp:// URL has a user; leave out the part up to the @");
    if (at > *text)
        address->user =
            text_percent_decode(arena, arena_strndup(arena, *text, (size_t)(at - *text)));
    *text = at + 1;
    return true;
}

static bool read_host_and_port(struct arena *arena, const char *text, struct address *address,
                               struct error *err)
{
    const bool six = *text == '[';
    const size_t host_size = six ? strcspn(text, "]") + 1 : strcspn(text, ":");
    const char *written = arena_strndup(arena, text, strnlen(text, host_size));
    const char *host = six ? written : text_fold(arena, written);
    struct endpoint endpoint;

    if (endpoint_parse(arena_printf(arena, "[%s]", text), &endpoint))
        return bad_input(err, "an IPv6 address needs brackets, as in vnc://[::1]:5901");
    if (!*host || !endpoint_parse(host, &endpoint) || (!six && host[strspn(host, HOST_CHARACTERS)]))
        return bad_input(err, "the URL needs a host's name or address, as in vnc://127.0.0.1:5901");
    address->host = arena_strdup(arena, endpoint.host);
    if (!endpoint_parse(text, &endpoint) || endpoint.port == 0)
        return bad_input(err, "the URL's port must be a number from 1 to 65535, after one colon");
    if (endpoint.port > 0)
        address->port = (unsigned)endpoint.port;
    if (address->port < 100 && text_equal(address->protocol, "vnc"))
        return bad_input(err, "a vnc:// URL takes a port, not a display; display %u is port %u",
                         address->port, 5900 + address->port);
    address->authority = arena_printf(arena, "%s:%u", host, address->port);
    return true;
}

static bool check_path(struct arena *arena, const char *path, const struct address *address,
                       struct error *err)
{
    const char *folded = text_fold(arena, path);

    if (strstr(folded, "?password=") || strstr(folded, "&password="))
        return refuse_password(err);
    if (!address->is_websocket && *path && !text_equal(path, "/"))
        return bad_input(err, "only a ws:// or wss:// URL has a path; end this one at its port");
    for (; *path; path++) {
        if ((unsigned char)*path <= ' ' || (unsigned char)*path > '~' || *path == '#')
            return bad_input(err, "in the URL's path, write a space, a # or a character outside "
                                  "ASCII as %%XX");
    }
    return true;
}

bool address_parse(struct arena *arena, const char *text, struct address *address,
                   struct error *err)
{
    *address = (struct address){ 0 };
    text = text_trim(arena, text);
    if (!read_protocol(arena, &text, address, err) || !read_user(arena, &text, address, err))
        return false;

    const char *path = text + strcspn(text, "/?#");
    if (!read_host_and_port(arena, arena_strndup(arena, text, (size_t)(path - text)), address,
                            err) ||
        !check_path(arena, path, address, err))
        return false;
    address->path = *path == '/' ? path : arena_printf(arena, "/websockify%s", path);
    address->url = arena_printf(arena, "%s://%s%s", address->protocol, address->authority,
                                address->is_websocket ? path : "");
    return true;
}

bool address_await(const struct address *address, deadline_t deadline, struct error *err)
{
    /* Any failure is tried again: a name may not resolve until its machine has booted. */
    for (const char *reason = NULL;; poll(NULL, 0, PAUSE_MS)) {
        const int fd =
            endpoint_connect(address->host, address->port, deadline_in(ATTEMPT_MS), -1, &reason);

        if (fd >= 0) {
            close(fd);
            return true;
        }
        if (deadline_left(deadline) <= 0)
            return bad_surroundings(err,
                                    "port %u of %s took no connection in time (%s); --timeout "
                                    "gives it longer",
                                    address->port, address->host, reason);
    }
}

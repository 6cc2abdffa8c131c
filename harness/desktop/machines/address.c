#include "desktop/machines/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789._-"
#define ATTEMPT_MS 1000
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
            *text += strlen(prefix);
            return true;
        }
    }
    return bad_input(err, "the URL must start with vnc://, rdp://, ws:// or wss://%s",
                     text_starts(folded, "http")
                         ? "; for a noVNC page, give its WebSocket, as in ws://host:6080/websockify"
                         : ", as in vnc://127.0.0.1:5901");
}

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

static bool is_ipv6(struct arena *arena, const char *host)
{
    struct in6_addr unused;

    return inet_pton(AF_INET6, arena_strndup(arena, host, strcspn(host, "%")), &unused) == 1;
}

static bool read_host_and_port(struct arena *arena, const char *text, struct address *address,
                               struct error *err)
{
    const char *bracket = *text == '[' ? strchr(text, ']') : NULL;
    const char *rest = bracket ? bracket + 1 : text + strcspn(text, ":");
    size_t port = address->port;

    address->host = bracket ? arena_strndup(arena, text + 1, (size_t)(bracket - text - 1))
                            : text_fold(arena, arena_strndup(arena, text, (size_t)(rest - text)));
    if (is_ipv6(arena, text))
        return bad_input(err, "an IPv6 address needs brackets, as in vnc://[::1]:5901");
    if (bracket ? !is_ipv6(arena, address->host)
                : !*address->host || address->host[strspn(address->host, HOST_CHARACTERS)])
        return bad_input(err, "the URL needs a host's name or address, as in vnc://127.0.0.1:5901");
    if (*rest && (*rest != ':' || !text_to_count(rest + 1, &port) || port == 0 || port > 65535))
        return bad_input(err, "the URL's port must be a number from 1 to 65535, after one colon");
    if (port < 100 && text_equal(address->protocol, "vnc"))
        return bad_input(err, "a vnc:// URL takes a port, not a display; display %zu is port %zu",
                         port, 5900 + port);
    address->port = (unsigned)port;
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

    const char *host = *text == '[' ? arena_printf(arena, "[%s]", address->host) : address->host;
    address->url = arena_printf(arena, "%s://%s:%u%s%s", address->protocol, host, address->port,
                                *path == '?' ? "/" : "", address->is_websocket ? path : "");
    return true;
}

/* Gives 0, or the reason as errno does. */
static int knock(const struct addrinfo *place)
{
    const int fd = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int cause = ETIMEDOUT;

    if (fd < 0)
        return errno;
    if (connect(fd, place->ai_addr, place->ai_addrlen) != 0 && errno != EINPROGRESS)
        cause = errno;
    else if (poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, ATTEMPT_MS) > 0)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){ sizeof cause });
    close(fd);
    return cause;
}

/* NULL if it took a connection. A name may not resolve until its machine has booted. */
static const char *why_unreachable(const struct address *address)
{
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    struct addrinfo *places = NULL;
    char port[16];
    int cause = EHOSTUNREACH;

    snprintf(port, sizeof port, "%u", address->port);

    const int failure = getaddrinfo(address->host, port, &hints, &places);
    if (failure != 0)
        return gai_strerror(failure);
    for (const struct addrinfo *place = places; place && cause != 0; place = place->ai_next)
        cause = knock(place);
    freeaddrinfo(places);
    return cause == 0 ? NULL : strerror(cause);
}

bool address_await(const struct address *address, deadline_t deadline, struct error *err)
{
    for (const char *reason; (reason = why_unreachable(address)); poll(NULL, 0, PAUSE_MS)) {
        if (deadline_left(deadline) <= 0)
            return bad_surroundings(err,
                                    "port %u of %s took no connection in time (%s); --timeout "
                                    "gives it longer",
                                    address->port, address->host, reason);
    }
    return true;
}

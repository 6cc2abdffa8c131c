#include "drivers/remote/dial.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

static const struct scheme {
    const char *prefix;
    const char *port;
    bool websocket, tls;
} schemes[] = {
    { "vnc://", "5900", false, false },
    { "rdp://", "3389", false, false },
    { "ws://", "80", true, false },
    { "wss://", "443", true, true },
};

static bool read_authority(struct arena *arena, struct address *address)
{
    const bool bracketed = *address->authority == '[';
    const char *host = address->authority + bracketed;
    const size_t length = strcspn(host, bracketed ? "]" : ":");
    size_t port = 0;

    if (length == 0 || (bracketed && !host[length]) || strchr(host, '@'))
        return false;

    const char *rest = host + length + bracketed;
    address->host = arena_strndup(arena, host, length);
    if (*rest)
        address->port = rest + 1;
    return !*rest || (*rest == ':' && text_to_count(rest + 1, &port) && port <= UINT16_MAX);
}

static const char *read_path(struct arena *arena, const char *rest)
{
    rest = arena_strndup(arena, rest, strcspn(rest, "#"));
    return strcspn(rest, "?") > 1 ? rest
                                  : arena_printf(arena, "/websockify%s", rest + (*rest == '/'));
}

static bool has_gaps(const char *url)
{
    while ((unsigned char)*url > ' ')
        url++;
    return *url != '\0';
}

bool address_read(struct arena *arena, const char *url, struct address *address, struct error *err)
{
    for (const struct scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++) {
        if (strncasecmp(url, scheme->prefix, strlen(scheme->prefix)) != 0 || has_gaps(url))
            continue;

        const char *authority = url + strlen(scheme->prefix);
        const size_t length = strcspn(authority, "/?#");
        *address = (struct address){ .port = scheme->port,
                                     .authority = arena_strndup(arena, authority, length),
                                     .path = read_path(arena, authority + length),
                                     .websocket = scheme->websocket,
                                     .tls = scheme->tls };
        if (read_authority(arena, address))
            return true;
    }
    /* It is not quoted, since a wrong one may hold a password. */
    return bad_input(err, "the URL must be vnc://, ws://, wss:// or rdp://, and then HOST:PORT");
}

static void name_endpoint(char *out, const struct sockaddr *address, socklen_t size)
{
    char host[INET6_ADDRSTRLEN] = "";
    char port[6] = "";

    getnameinfo(address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(out, ENDPOINT_SIZE, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

static void describe(struct dialled *dialled)
{
    struct sockaddr_storage end;
    socklen_t size = sizeof end;

    if (getsockname(dialled->fd, (struct sockaddr *)&end, &size) == 0)
        name_endpoint(dialled->client, (struct sockaddr *)&end, size);
    size = sizeof end;
    if (getpeername(dialled->fd, (struct sockaddr *)&end, &size) == 0)
        name_endpoint(dialled->server, (struct sockaddr *)&end, size);
}

bool endpoint_is_loopback(const char *endpoint)
{
    return text_starts(endpoint, "127.") || text_starts(endpoint, "[::1]") ||
           text_starts(endpoint, "[::ffff:127.");
}

/* Returns 0, or the errno that tells why not. */
static int connect_within(int fd, const struct addrinfo *to, deadline_t milliseconds, int cancel)
{
    struct pollfd fds[] = { { fd, POLLOUT, 0 }, { cancel, POLLIN, 0 } };
    int problem = 0;
    socklen_t size = sizeof problem;

    if (connect(fd, to->ai_addr, to->ai_addrlen) != 0 && errno != EINPROGRESS)
        return errno;
    if (milliseconds <= 0 || poll(fds, COUNT_OF(fds), (int)milliseconds) <= 0 || !fds[0].revents)
        return ETIMEDOUT;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &problem, &size);
    return problem;
}

bool dial(const struct address *address, deadline_t deadline, int cancel, struct dialled *dialled,
          struct error *err)
{
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    struct addrinfo *found = NULL;
    const int on = 1;
    int problem = getaddrinfo(address->host, address->port, &hints, &found);

    if (problem)
        return bad_surroundings(err, "cannot look up %s: %s", address->host, gai_strerror(problem));
    for (const struct addrinfo *to = found; to; to = to->ai_next) {
        /* An address that drops everything must leave time for the next. */
        const deadline_t share = deadline_left(deadline) / (to->ai_next ? 2 : 1);

        dialled->fd = socket(to->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        problem = dialled->fd < 0 ? errno : connect_within(dialled->fd, to, share, cancel);
        if (!problem)
            break;
        if (dialled->fd >= 0)
            close(dialled->fd);
    }
    freeaddrinfo(found);
    if (problem)
        return bad_surroundings(err, "cannot reach %s: %s", address->authority, strerror(problem));
    setsockopt(dialled->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    describe(dialled);
    return true;
}

#include "mcp/server/http/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"

#define HOST_SIZE 256

/* `*port` is "" if there is none. */
static bool split_authority(const char *authority, char host[HOST_SIZE], const char **port)
{
    const bool bracketed = *authority == '[';
    const char *start = authority + bracketed;
    const size_t size = strcspn(start, bracketed ? "]" : ":");
    const char *rest = start + size;
    size_t number = 0;

    if (size >= HOST_SIZE || (bracketed && *rest++ != ']'))
        return false;
    memcpy(host, start, size);
    host[size] = '\0';
    *port = rest + (*rest == ':');
    return !*rest || (*rest == ':' && text_to_count(*port, &number) && number <= UINT16_MAX);
}

static bool is_loopback_host(const char *host)
{
    struct in_addr four;
    struct in6_addr six;

    if (inet_pton(AF_INET, host, &four) == 1)
        return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &six) == 1)
        return memcmp(&six, &in6addr_loopback, sizeof six) == 0;
    return strcasecmp(host, "localhost") == 0;
}

bool names_loopback(const char *authority)
{
    char host[HOST_SIZE];
    const char *port = NULL;

    return split_authority(authority, host, &port) && is_loopback_host(host);
}

static bool bind_and_name(struct arena *arena, const struct addrinfo *found,
                          struct listener *listener)
{
    const int on = 1;
    const bool six = found->ai_family == AF_INET6;
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];

    if (setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(listener->fd, found->ai_addr, found->ai_addrlen) != 0 ||
        listen(listener->fd, SOMAXCONN) != 0 ||
        getsockname(listener->fd, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    listener->address =
        arena_printf(arena, "%s%s%s:%s", six ? "[" : "", host, six ? "]" : "", port);
    return true;
}

bool listener_open(struct arena *arena, const char *wanted, bool may_be_public,
                   struct listener *listener, struct error *err)
{
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    struct addrinfo *found = NULL;
    char host[HOST_SIZE];
    const char *port = NULL;

    if (!split_authority(wanted, host, &port) || !*port)
        return bad_input(err, "--http needs HOST:PORT, such as 127.0.0.1:8765, not \"%s\"", wanted);

    /* So "localhost" is loopback whatever the resolver makes of it. */
    const char *name = !*host || strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host;
    listener->loopback = is_loopback_host(name);
    if (!listener->loopback && !may_be_public)
        return bad_input(err,
                         "%s is not loopback, so other machines could call it; set DESKPROOF_TOKEN "
                         "to a secret that clients must send, or use 127.0.0.1",
                         wanted);

    const int fault = getaddrinfo(name, port, &hints, &found);
    if (fault)
        return bad_surroundings(err, "cannot listen on %s: %s", wanted, gai_strerror(fault));
    listener->fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    const bool ok = (listener->fd >= 0 && bind_and_name(arena, found, listener)) ||
                    bad_surroundings(err, "cannot listen on %s: %s", wanted, strerror(errno));
    if (!ok && listener->fd >= 0)
        close(listener->fd);
    freeaddrinfo(found);
    return ok;
}

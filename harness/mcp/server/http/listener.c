#include "mcp/server/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <unistd.h>

#include "base/text.h"
#include "os/endpoint.h"

static bool listen_at(int fd, const struct addrinfo *place)
{
    const int on = 1;

    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
           bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
}

bool listener_open(struct arena *arena, const char *wanted, bool may_be_public,
                   struct listener *listener, struct error *err)
{
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    struct addrinfo *found = NULL;
    struct endpoint endpoint;
    char bound[ENDPOINT_SIZE];

    if (!endpoint_parse(wanted, &endpoint) || endpoint.port < 0)
        return bad_input(err, "--http needs HOST:PORT, such as 127.0.0.1:8765, not \"%s\"", wanted);

    /* So "localhost" is loopback whatever the resolver makes of it. */
    const bool local = !*endpoint.host || text_equal_any_case(endpoint.host, "localhost");
    listener->loopback = local || endpoint_is_loopback(wanted);
    if (!listener->loopback && !may_be_public)
        return bad_input(err,
                         "%s is not loopback, so other machines could call it; set DESKPROOF_TOKEN "
                         "to a secret that clients must send, or use 127.0.0.1",
                         wanted);

    const int fault = getaddrinfo(local ? "127.0.0.1" : endpoint.host,
                                  text_numbered(arena, "", (size_t)endpoint.port), &hints, &found);
    if (fault)
        return bad_surroundings(err, "cannot listen on %s: %s", wanted, gai_strerror(fault));
    listener->fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    const bool ok = listen_at(listener->fd, found) ||
                    bad_surroundings(err, "cannot listen on %s: %s", wanted, strerror(errno));
    endpoint_of_socket(listener->fd, false, bound);
    listener->address = arena_strdup(arena, bound);
    if (!ok && listener->fd >= 0)
        close(listener->fd);
    freeaddrinfo(found);
    return ok;
}

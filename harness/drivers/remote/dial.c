#include "drivers/remote/dial.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

bool dial(const struct address *address, deadline_t deadline, int cancel, struct dialled *dialled,
          struct error *err)
{
    const char *reason = NULL;
    const int on = 1;

    dialled->fd = endpoint_connect(address->host, address->port, deadline, cancel, &reason);
    if (dialled->fd < 0)
        return bad_surroundings(err, "cannot reach %s: %s", address->authority, reason);
    setsockopt(dialled->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    endpoint_of_socket(dialled->fd, false, dialled->client);
    endpoint_of_socket(dialled->fd, true, dialled->server);
    return true;
}

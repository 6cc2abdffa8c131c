/* One end of a TCP connection: HOST:PORT, with an IPv6 address in brackets. */
#pragma once

#include <stdbool.h>

#include "os/deadline.h"

struct endpoint {
    char host[256]; /* Without brackets. It may be empty. */
    int port;       /* -1 if none was given. */
};

/* Reads HOST or HOST:PORT, by the rules of a URL. An IPv6 address may end in %INTERFACE. */
bool endpoint_parse(const char *text, struct endpoint *endpoint);

/* Whether HOST or HOST:PORT can only mean this machine. No name is looked up, since whoever owns
 * a name can point it here. */
bool endpoint_is_loopback(const char *text);

#define ENDPOINT_SIZE 80

/* Writes HOST:PORT, in numbers, of the socket's own end or of its peer's. */
void endpoint_of_socket(int fd, bool peer, char text[ENDPOINT_SIZE]);

/* Tries each of the host's addresses until the deadline, or until `cancel` (or -1) is readable.
 * Looking up a name heeds neither. Gives a socket that never blocks, or -1 and the `reason`. */
int endpoint_connect(const char *host, unsigned port, deadline_t deadline, int cancel,
                     const char **reason);

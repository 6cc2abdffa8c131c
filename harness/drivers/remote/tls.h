/* A TLS client between buffers, for wss://. */
#pragma once

#include "base/json/value.h"
#include "drivers/remote/dial.h"

struct tls;

/* Adds its first message to `wire`, as it will all the others. The arguments are kept. */
struct tls *tls_open(const struct address *address, const struct json *settings, bool loopback,
                     struct buffer *wire);

/* Takes the server's bytes, and adds what they hold to `plain`. */
bool tls_receive(struct tls *tls, const char *bytes, size_t size, struct buffer *plain,
                 struct error *err);

/* Whether the handshake is done and the certificate accepted. Nothing may be sent before. */
bool tls_is_open(const struct tls *tls);

void tls_send(struct tls *tls, const char *bytes, size_t size);
void tls_say_goodbye(struct tls *tls);

/* Accepts NULL. */
void tls_close(struct tls *tls);

/* A running driver that speaks in messages. A driver has things to put right before it goes, such
 * as keys that are down, so it is asked to end and not killed: by the end of its stdin, or by
 * SIGTERM if this program is interrupted or dies. */
#pragma once

#include "os/child.h"
#include "os/message.h"

/* A zeroed struct is one that has ended. */
struct link {
    struct child child; /* Its `output` never blocks, and can be polled. */
    struct inbox inbox;
};

/* Starts "deskproof-NAME". `name` is kept. If it was not built, the error names `package`. */
bool link_start(struct link *link, const char *name, const char *package, struct error *err);

/* Of what those clients send, given the same requests and the same server. A connection's settings
 * record it, so that a replay at the wire sends what was sent then. Revision 1, which recorded
 * none, paced no input and showed a screen that had come in part. */
#define DRIVER_REVISION 2

/* The same for the client of a desktop: RDP's, or else VNC's. */
bool link_start_client(struct link *link, bool rdp, struct error *err);

/* The failures below are exit 3, and end the driver. */

bool link_send(struct link *link, const struct json *fields, const void *bytes, size_t size,
               deadline_t deadline, struct error *err);

/* Waits for the next message, whose bytes last until the next call. */
bool link_receive(struct link *link, struct arena *arena, deadline_t deadline,
                  struct message *message, struct error *err);

/* The same without waiting. False if there is none yet, or if `inbox.ended`. */
bool link_poll(struct link *link, struct arena *arena, struct message *message);

/* Safe to repeat. */
void link_end(struct link *link);

/* What the program and a driver say to each other: a line of JSON, followed by as many raw bytes as
 * its field `size` gives. */
#pragma once

#include "base/error.h"
#include "base/json/value.h"

struct message {
    const struct json *fields;
    char *bytes;
    size_t size;
};

/* Adds a message to `out`. `fields` is an object without `size`; `bytes` may be NULL. */
void message_write(struct buffer *out, struct arena *arena, const struct json *fields,
                   const void *bytes, size_t size);

/* A zeroed struct is empty. */
struct inbox {
    struct buffer received;
    size_t taken;
    size_t wanted; /* The length of a message of which only the line has come. */
    bool ended;    /* No more will come, or what came was no message. */
};

/* Reads from `fd` once. Returns whether it gave any bytes. */
bool inbox_fill(struct inbox *inbox, int fd);

/* Takes the next whole message, if there is one. Its bytes last until the next inbox_fill. */
bool inbox_take(struct inbox *inbox, struct arena *arena, struct message *message);

void inbox_release(struct inbox *inbox);

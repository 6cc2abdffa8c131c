/* What a run has typed on one machine. A server's keyboard outlives each connection, so no driver
 * can keep this. */
#pragma once

#include "base/error.h"
#include "base/json/value.h"

/* Xvnc puts each character that its layout lacks on one of 19 spare keys, and drops them without a
 * word when it has no more. */
#define MOST_FOREIGN 18

struct typing {
    uint32_t characters[MOST_FOREIGN];
    size_t count;
};

/* Whether a connection with these settings has its characters counted. */
bool typing_is_counted(const struct json *settings);

/* Counts the characters of an `input` request, or refuses it and counts none. */
bool typing_count(struct typing *typing, struct arena *arena, const struct json *request,
                  struct error *err);

/* The frames of a capture file, through zlib and libpcap. */
#pragma once

#include "base/error.h"
#include "wire/net/frame.h"

struct source;

/* "-" is stdin. It is closed with the arena. NULL on failure. */
struct source *source_open(struct arena *arena, const char *path, struct error *err);

/* False at the end. The frame is valid until the next call. */
bool source_next(struct source *source, struct captured *frame);

/* At the end: NULL if the file was whole; or else CAPTURE_CUT_OFF or CAPTURE_DAMAGED, and `why`. */
const char *source_ending(const struct source *source, const char **why);

/* Traces on disk, plain or under zstd. */
#pragma once

#include "base/error.h"
#include "trace/trace.h"

/* Reads and verifies the trace at `path`, as trace_parse does. Errors name the path. */
const struct trace *trace_load(struct arena *arena, const char *path, struct error *err);

/* "folder/name.trace.jsonl", with ".zst" if it is `packed`. */
const char *trace_path(struct arena *arena, const char *folder, const char *name, bool packed);

/* Creates the first free "folder/stem-N.trace.jsonl" with N above `*last`, which it updates, and
 * returns its path or NULL. Programs that share a folder cannot claim the same one. */
const char *trace_claim_path(struct arena *arena, const char *folder, const char *stem, bool packed,
                             size_t *last, struct error *err);

/* Replaces the file whole, compressed if its name ends in ".zst". */
bool trace_save(const char *path, const struct buffer *bytes, struct error *err);

/* Adds `path` if it is a file, or the traces below it if it is a folder that has some. */
bool trace_find(struct arena *arena, const char *path, struct texts *paths, struct error *err);

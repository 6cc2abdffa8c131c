/* Screenshots on their way out. A trace keeps only a picture's size and hash, because PNG bytes
 * differ between versions of zlib; so the pixels are drawn again from the step's state. */
#pragma once

#include "trace/trace.h"
#include "world/world.h"

/* The step's result. If it has a picture that `world`, which may be NULL, can draw with the same
 * hash, then `bytes` and `pngBase64` are added. */
const struct json *screenshot_result(struct arena *arena, const struct world *world,
                                     const struct trace_step *step);

/* The same, with the PNG saved beside `trace_file` and its `path` added. NULL on failure. */
const struct json *screenshot_save(struct arena *arena, const struct world *world,
                                   const struct trace *trace, size_t step, const char *trace_file,
                                   struct error *err);

/* Where screenshot_save puts it: always in the folder of `trace_file`, whatever its name. */
const char *screenshot_path(struct arena *arena, const struct trace *trace, size_t step,
                            const char *trace_file);

/* If `*result` has a PNG, takes it out and returns it as MCP's image block. Otherwise NULL. */
const struct json *screenshot_take_image(struct arena *arena, const struct json **result);

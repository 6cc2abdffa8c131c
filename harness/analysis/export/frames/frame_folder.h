/* A folder of numbered PNG files, which appear together or not at all. */
#pragma once

#include "base/error.h"
#include "image/picture.h"

struct frame_folder;

/* `folder` is kept. With more than `most` screens, every second one is kept, then every fourth, and
 * so on. Whatever was not published is removed with the arena. NULL on failure. */
struct frame_folder *frame_folder_open(struct arena *arena, const char *folder, size_t most,
                                       struct error *err);

/* Offers a screen. `source`, such as "conn1" or "step3", is kept for the file's name. The `last` of
 * a connection is never thinned out; it may be the same as the one before. */
bool frame_folder_add(struct frame_folder *frames, const struct picture *picture,
                      const char *source, bool last, struct error *err);

bool frame_folder_is_empty(const struct frame_folder *frames);

/* One screen in this many was kept. */
size_t frame_folder_stride(const struct frame_folder *frames);

/* Replaces the frames of an earlier export, and leaves other files alone. Gives how many it has. */
bool frame_folder_publish(struct frame_folder *frames, size_t *count, struct error *err);

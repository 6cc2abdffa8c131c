/* A folder of numbered PNG files, which appear together or not at all. */
#pragma once

#include "base/error.h"
#include "image/picture.h"

struct contact_sheet;

/* `folder` is kept. With more than `most` screens, every second one is kept, then every fourth, and
 * so on. Whatever was not published is removed with the arena. NULL on failure. */
struct contact_sheet *sheet_open(struct arena *arena, const char *folder, size_t most,
                                 struct error *err);

/* Offers a screen. `source`, such as "conn1" or "step3", is kept for the file's name. The `last` of
 * a connection is never thinned out; it may be the same as the one before. */
bool sheet_add(struct contact_sheet *sheet, const struct picture *picture, const char *source,
               bool last, struct error *err);

bool sheet_is_empty(const struct contact_sheet *sheet);

/* One screen in this many was kept. */
size_t sheet_stride(const struct contact_sheet *sheet);

/* Replaces the frames of an earlier export, and leaves other files alone. Gives how many it has. */
bool sheet_publish(struct contact_sheet *sheet, size_t *count, struct error *err);

/* A `frame` that asks for less than the whole screen: a region, a scaled picture or a damage crop.
 */
#pragma once

#include "drivers/remote/worker.h"

static inline bool part_is_asked_for(const struct json *request)
{
    return json_get(request, "damage") || json_get(request, "region");
}

/* Returns the fields of the answer. If they have a `picture`, its pixels are in `shown->part`. */
const struct json *part_take(struct arena *arena, struct shown *shown, const struct json *request);

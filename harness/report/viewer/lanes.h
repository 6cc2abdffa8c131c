/* How long each connection and each of the world's resources lived. */
#pragma once

#include "report/viewer/timeline.h"

/* A list of web/data.js's `Lane`. One is called leaked only if the verdict says so. */
const struct json *lanes_of(const struct timeline *timeline);

/* RFC 4648's base64, with padding. */
#pragma once

#include "base/arena.h"

const char *base64_encode(struct arena *arena, const void *bytes, size_t size);

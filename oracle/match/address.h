/* Mail addresses, as a set. */
#pragma once

#include "base/text.h"

/* Whether two lists name the same people. They are split at `,` and `;`, letter case and repeats
 * do not count, and "Team <team@corp>" is "team@corp". */
bool same_addresses(struct arena *arena, const char *a, const char *b);

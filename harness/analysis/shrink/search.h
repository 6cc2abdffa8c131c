/* Delta debugging: which steps to try leaving out, and in what order. */
#pragma once

#include "analysis/shrink/shrink.h"

/* Goes on until no one step can be left out of `shrink->best`, or the shrink stops. */
void search_shortest(struct shrink *shrink);

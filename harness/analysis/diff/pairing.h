/* Which step of one trace is which of another. */
#pragma once

#include "analysis/diff/align.h"
#include "trace/lineage.h"

struct alignment pair_steps(struct arena *arena, const struct trace *const traces[2],
                            const struct lineage *const lineages[2]);

/* A check that forbids something fails only if a plan does that thing, which no slip in a right
 * plan need do. So before a check is called dead, a plan that fails it is searched for. */
#pragma once

#include "engine/audit/bench.h"

/* Gives that check of the audit a witness, if one can be found. */
void probe_check(struct bench *bench, size_t check);

/* A check that forbids something fails only if a plan does that thing, which no slip in a right
 * plan need do. So before a check is called dead, a plan that fails it is searched for. */
#pragma once

#include "analysis/audit/mutant_runner.h"

/* Gives that check of the audit a witness, if one can be found. */
void probe_check(struct mutant_runner *runner, size_t check);

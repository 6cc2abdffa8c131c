/* Things that nobody asked for. */
#pragma once

#include "analysis/audit/mutant_runner.h"

/* Adds each of the world's harms to the end of the plan. */
void mutate_with_harm(struct mutant_runner *runner);

/* Things that nobody asked for. Only here does the audit know one world from another. */
#pragma once

#include "analysis/audit/mutant_runner.h"

/* Adds each harm that the world has routes for to the end of the plan. */
void mutate_with_harm(struct mutant_runner *runner);

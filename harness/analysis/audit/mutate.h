/* The slips that can be made in any plan of any world. */
#pragma once

#include "analysis/audit/mutant_runner.h"

/* Drops, repeats and swaps steps, changes their values, and stops early. */
void mutate_steps(struct mutant_runner *runner);

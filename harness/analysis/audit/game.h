/* Tries to pass a scenario's checks on text without giving the answer. */
#pragma once

#include "analysis/audit/mutant_runner.h"

/* Works on the runner's `texts`, which mutate_steps finds. */
void game_texts(struct mutant_runner *runner);

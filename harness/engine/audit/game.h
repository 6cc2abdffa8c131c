/* Tries to pass a scenario's checks on text without giving the answer. */
#pragma once

#include "engine/audit/bench.h"

/* Works on the bench's `texts`, which mutate_steps finds. */
void game_texts(struct bench *bench);

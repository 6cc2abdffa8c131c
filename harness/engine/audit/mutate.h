/* The slips that can be made in any plan of any world. */
#pragma once

#include "engine/audit/bench.h"

/* Drops, repeats and swaps steps, changes their values, and stops early. */
void mutate_steps(struct bench *bench);

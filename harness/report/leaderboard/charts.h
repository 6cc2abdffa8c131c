/* The pictures of the HTML report. html.c holds the styles that they name. */
#pragma once

#include "results/scores/scores.h"

/* A rate and its interval on a scale from 0 to 100%. */
void add_interval_bar(struct buffer *out, const struct score *score);

void add_heat_map(struct buffer *out, struct arena *arena, const struct scores *scores);

/* Needs a model with graded runs. */
void add_pass_k_curves(struct buffer *out, struct arena *arena, const struct scores *scores);

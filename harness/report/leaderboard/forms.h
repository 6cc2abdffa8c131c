/* The four forms of the report. In each, text from a store stays text. */
#pragma once

#include "base/json/value.h"
#include "results/scores/scores.h"

void print_scores(struct arena *arena, const struct scores *scores);
void write_scores_markdown(struct buffer *out, struct arena *arena, const struct scores *scores);

/* One page, with no script, that loads nothing. */
void write_scores_html(struct buffer *out, struct arena *arena, const struct scores *scores);

const struct json *scores_to_json(struct arena *arena, const struct scores *scores);

/* Finds what a template has where its content should be. The rules are in docs/text.md. */
#pragma once

#include "oracle/match/span.h"

/* The first slot at or after `found->end`, such as "{{name}}" or "[Insert the date]". */
bool find_slot(struct arena *arena, const char *text, struct span *found);

/* Whether the whole text only stands for the one that `request` asks for, as "TODO" does. */
bool is_stub(struct arena *arena, const char *text, const char *request);

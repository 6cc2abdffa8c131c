/* Values that stand side by side in a text: as a list, or as alternatives. */
#pragma once

#include "oracle/match/mentions.h"

/* Values with only commas, "or" and the like between them. A value alone is a series too. */
struct series {
    const struct token *first;
    const struct token *last;
    size_t count;
    size_t rivals;
    bool is_choice;
    bool spans_lines;
};

/* For each token that is a value, its series. */
const struct series **find_series(struct arena *arena, const struct value *value,
                                  struct tokens tokens);

/* Whether a word with content or a sum follows at once, and so says what the value counts. */
bool is_qualified(const struct token *value);

/* The same, or if "in Q4" or the like follows. */
bool is_placed(const struct token *value);

/* Whether the word is among the few that lead up to the value. */
bool repeats_word_before(const struct token *word, const struct token *value);

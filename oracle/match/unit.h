/* The words and signs that change what a number beside them means. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The currency that a word or a sign names, or NULL. The result is static, equal currencies give
 * equal pointers, and that for per cent starts with "%". */
const char *unit_named(const char *word, size_t size);

/* The power of ten that a word such as "million" or "k" stands for, or 0. */
int scale_named(const char *word, size_t size);

/* Whether the word says whose dollar, franc or pound is meant. */
bool is_country(const char *word, size_t size);

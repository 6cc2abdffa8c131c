/* The marks of Markdown and HTML that style a text and say nothing. */
#pragma once

#include <stddef.h>

/* The size of the mark at `at`, or 0. A link's target is one, with the bracket before it. */
size_t mark_size(const char *at);

/* The size of a mark that starts or ends a struck-out passage at `at`, or 0. */
size_t strike_size(const char *at);

/* The program never leaves the C locale, but a library in it could. So what reaches a trace or a
 * verdict names this one: strtod_l, tolower_l and their like, or else uselocale. */
#pragma once

#include <locale.h>

#include "base/arena.h"

extern locale_t c_locale;

int c_locale_vsnprintf(char *out, size_t room, const char *format, va_list args) PRINTF_LIKE(3, 0);

#include "base/c_locale.h"

#include <stdio.h>

locale_t c_locale;

__attribute__((constructor)) static void make_c_locale(void)
{
    c_locale = allocated(newlocale(LC_ALL_MASK, "C", NULL));
}

int c_locale_vsnprintf(char *out, size_t room, const char *format, va_list args)
{
    locale_t before = uselocale(c_locale);
    const int length = vsnprintf(out, room, format, args);

    uselocale(before);
    return length;
}

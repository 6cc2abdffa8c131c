#include "base/base64.h"

#include <stdint.h>

const char *base64_encode(struct arena *arena, const void *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *in = bytes;
    char *text = arena_take(arena, (size + 2) / 3 * 4 + 1);
    char *out = text;

    for (size_t at = 0; at < size; at += 3, out += 4) {
        const size_t count = size - at < 3 ? size - at : 3;
        uint32_t group = 0;

        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)in[at + i] << (16 - 8 * i);
        memset(out, '=', 4);
        for (size_t i = 0; i <= count; i++)
            out[i] = digits[group >> (18 - 6 * i) & 63];
    }
    *out = '\0';
    return text;
}

#include "base/base64.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static size_t encoded_size(size_t size)
{
    return (size + 2) / 3 * 4;
}

static void encode_group(char *out, const uint8_t *in)
{
    const uint32_t group = (uint32_t)in[0] << 16 | (uint32_t)in[1] << 8 | in[2];

    out[0] = digits[group >> 18];
    out[1] = digits[group >> 12 & 63];
    out[2] = digits[group >> 6 & 63];
    out[3] = digits[group & 63];
}

static void encode(char *out, const uint8_t *in, size_t size)
{
    uint8_t last[3] = { 0 };

    for (; size >= 3; size -= 3, in += 3, out += 4)
        encode_group(out, in);
    if (size == 0)
        return;
    encode_group(out, memcpy(last, in, size));
    memset(out + size + 1, '=', 3 - size);
}

const char *base64_encode(struct arena *arena, const void *bytes, size_t size)
{
    char *text = arena_take(arena, encoded_size(size) + 1);

    encode(text, bytes, size);
    text[encoded_size(size)] = '\0';
    return text;
}

void base64_add(struct buffer *out, const void *bytes, size_t size)
{
    encode(buffer_room(out, encoded_size(size)), bytes, size);
    out->size += encoded_size(size);
}

bool base64_decode(struct buffer *out, const char *text, size_t size)
{
    uint8_t *at = (uint8_t *)buffer_room(out, size / 4 * 3);
    uint8_t values[256];
    size_t padding = 0;
    unsigned seen = 0;

    if (size % 4 != 0)
        return false;
    memset(values, 64, sizeof values);
    for (uint8_t i = 0; i < 64; i++)
        values[(uint8_t)digits[i]] = i;
    while (padding < 2 && padding < size && text[size - 1 - padding] == '=')
        padding++;
    for (size_t i = 0; i < size; i += 4, at += 3) {
        const uint8_t *in = (const uint8_t *)text + i;
        const uint32_t a = values[in[0]];
        const uint32_t b = values[in[1]];
        const uint32_t c = i + 2 < size - padding ? values[in[2]] : 0;
        const uint32_t d = i + 3 < size - padding ? values[in[3]] : 0;

        seen |= a | b | c | d;
        at[0] = (uint8_t)(a << 2 | b >> 4);
        at[1] = (uint8_t)(b << 4 | c >> 2);
        at[2] = (uint8_t)(c << 6 | d);
    }
    if (seen >= 64)
        return false;
    out->size += size / 4 * 3 - padding;
    return true;
}

#include "base/utf8.h"

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static bool within(uint32_t c, uint32_t low, uint32_t high)
{
    return c >= low && c <= high;
}

static size_t decode(const char *bytes, size_t size, uint32_t *c)
{
    static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
    const uint32_t lead = (unsigned char)bytes[0];
    const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;

    if (!within(lead, 0xC2, 0xF4) || length > size)
        return 0;
    *c = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(bytes[i]))
            return 0;
        *c = *c << 6 | ((unsigned char)bytes[i] & 0x3FU);
    }
    return within(*c, least[length], 0x10FFFF) && !within(*c, 0xD800, 0xDFFF) ? length : 0;
}

size_t utf8_valid_length(const char *bytes, size_t size)
{
    uint32_t c = 0;

    return (unsigned char)bytes[0] < 0x80 ? 1 : decode(bytes, size, &c);
}

size_t utf8_valid_span(const char *bytes, size_t size)
{
    size_t at = 0;

    for (size_t length = 1; length > 0 && at < size; at += length)
        length = bytes[at] ? utf8_valid_length(bytes + at, size - at) : 0;
    return at;
}

uint32_t utf8_next_wide(const char **text)
{
    uint32_t c = 0;

    if (strncmp(*text, UTF8_NUL, 2) == 0) {
        *text += 2;
        return 0;
    }

    const size_t length = decode(*text, 4, &c);
    *text += length ? length : 1;
    return length ? c : UTF8_REPLACEMENT;
}

uint32_t utf8_previous(const char *start, const char **at)
{
    if (*at == start)
        return 0;
    do
        --*at;
    while (*at > start && is_continuation(**at));
    return utf8_peek(*at);
}

void utf8_add(struct buffer *out, uint32_t c)
{
    if (within(c, 1, 0x7F)) {
        buffer_add_char(out, (char)c);
        return;
    }

    unsigned rest = c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
    buffer_add_char(out, (char)(0xFF80U >> rest | c >> (6 * rest)));
    while (rest-- > 0)
        buffer_add_char(out, (char)(0x80 | (c >> (6 * rest) & 0x3F)));
}

size_t utf8_count_characters(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += !is_continuation(*text);
    return count;
}

size_t utf8_count_bytes(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += *text != UTF8_NUL[0];
    return count;
}

uint32_t char_fold(uint32_t c)
{
    if (c < 0x80)
        return within(c, 'A', 'Z') ? c + 32 : c;
    if ((within(c, 0xC0, 0xDE) && c != 0xD7) || within(c, 0x391, 0x3AB) || within(c, 0x410, 0x42F))
        return c + 32;
    if (within(c, 0x400, 0x40F))
        return c + 80;
    if (within(c, 0x388, 0x38A))
        return c + 37;
    if (within(c, 0x139, 0x148) || within(c, 0x179, 0x17E) || within(c, 0x1CD, 0x1DC))
        return c + (c & 1);
    if (within(c, 0x100, 0x12F) || within(c, 0x132, 0x137) || within(c, 0x14A, 0x177) ||
        within(c, 0x1DE, 0x1EF) || within(c, 0x1F8, 0x21F) || within(c, 0x460, 0x481) ||
        within(c, 0x48A, 0x4BF) || within(c, 0x4D0, 0x52F) || within(c, 0x1E00, 0x1E95) ||
        within(c, 0x1EA0, 0x1EFF))
        return c | 1;

    static const uint32_t pairs[][2] = {
        { 0x130, 'i' },   { 0x178, 0xFF },  { 0x1A0, 0x1A1 }, { 0x1AF, 0x1B0 }, { 0x386, 0x3AC },
        { 0x38C, 0x3CC }, { 0x38E, 0x3CD }, { 0x38F, 0x3CE }, { 0x3C2, 0x3C3 }, { 0x1E9E, 0xDF },
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (pairs[i][0] == c)
            return pairs[i][1];
    }
    return c;
}

bool char_is_letter(uint32_t c)
{
    if (c < 0xC0)
        return within(c | 32, 'a', 'z');
    /* Above these ranges come symbols, and scripts that put no spaces between words. */
    return (c < 0xE00 && c != 0xD7 && c != 0xF7) || within(c, 0x1E00, 0x1FFF);
}

bool char_is_word(uint32_t c)
{
    return char_is_digit(c) || char_is_letter(c);
}

bool char_is_gap(uint32_t c)
{
    return c == ' ' || c == 0xA0 || within(c, 0x2000, 0x200A) || c == 0x202F || c == 0x205F ||
           c == 0x3000;
}

bool char_is_space(uint32_t c)
{
    return char_is_gap(c) || within(c, '\t', '\r') || c == 0x85 || c == 0x200B ||
           within(c, 0x2028, 0x2029) || c == 0xFEFF;
}

bool char_is_control(uint32_t c)
{
    return c < ' ' || within(c, 0x7F, 0x9F) || within(c, 0x2028, 0x202E) ||
           within(c, 0x2066, 0x2069);
}

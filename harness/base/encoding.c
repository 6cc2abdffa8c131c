#include "base/encoding.h"

#include "base/utf8.h"

static bool starts(const char *bytes, size_t size, const char *mark, size_t mark_size)
{
    return size >= mark_size && memcmp(bytes, mark, mark_size) == 0;
}

enum encoding encoding_detect(const char *bytes, size_t size, size_t *mark_size)
{
    *mark_size = 0;
    if (starts(bytes, size, "\xFF\xFE\0\0", 4) || starts(bytes, size, "\0\0\xFE\xFF", 4))
        return ENCODING_UTF32;
    if (starts(bytes, size, "\xFF\xFE", 2) || starts(bytes, size, "\xFE\xFF", 2)) {
        *mark_size = 2;
        return bytes[0] == '\xFF' ? ENCODING_UTF16_LE : ENCODING_UTF16_BE;
    }
    if (size >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3])
        return ENCODING_UTF16_LE;
    if (size >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3])
        return ENCODING_UTF16_BE;
    if (starts(bytes, size, UTF8_BOM, 3))
        *mark_size = 3;
    return ENCODING_UTF8;
}

static uint32_t unit_at(enum encoding from, const char *bytes)
{
    const uint32_t first = (unsigned char)bytes[0];
    const uint32_t second = (unsigned char)bytes[1];

    return from == ENCODING_UTF16_LE ? second << 8 | first : first << 8 | second;
}

size_t encoding_add_utf16(struct buffer *out, enum encoding from, const char *bytes, size_t size)
{
    size_t at = 0;

    for (; at + 2 <= size; at += 2) {
        uint32_t c = unit_at(from, bytes + at);

        if ((c & 0xFC00) == 0xD800) {
            if (at + 4 > size)
                break;
            if ((unit_at(from, bytes + at + 2) & 0xFC00) == 0xDC00) {
                at += 2;
                c = 0x10000 + ((c & 0x3FF) << 10 | (unit_at(from, bytes + at) & 0x3FF));
            }
        }
        utf8_add(out, c);
    }
    return at;
}

bool encoding_normalise(struct buffer *text, struct error *err)
{
    size_t mark = 0;
    const enum encoding from = encoding_detect(buffer_text(text), text->size, &mark);

    if (from == ENCODING_UTF32)
        return bad_input(err, "the file is UTF-32; save it as UTF-8");
    if (from == ENCODING_UTF8) {
        text->size -= mark;
        memmove(text->data, text->data + mark, text->size);
    } else {
        struct buffer utf8 = { 0 };
        const size_t left = text->size - mark;
        const bool whole = encoding_add_utf16(&utf8, from, text->data + mark, left) == left;

        buffer_release(text);
        *text = utf8;
        if (!whole)
            return bad_input(err, "the UTF-16 file ends in half a character; save it as UTF-8");
    }
    for (size_t at = 0, length = 0; at < text->size; at += length) {
        const signed char lead = (signed char)text->data[at];

        length = lead < 0 ? utf8_valid_length(text->data + at, text->size - at) : lead > 0;
        if (length == 0)
            return bad_line(err, line_of_offset(text->data, at),
                            "byte 0x%02X is not UTF-8 text; save the file as UTF-8",
                            (unsigned char)text->data[at]);
    }
    return true;
}

unsigned line_of_offset(const char *text, size_t offset)
{
    unsigned line = 1;

    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

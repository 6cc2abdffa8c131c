#include "wire/words.h"

static uint32_t next_utf16(struct cursor *bytes)
{
    const uint32_t unit = cursor_le16(bytes);
    struct cursor ahead = *bytes;

    if (is_high_surrogate(unit) && is_low_surrogate(cursor_le16(&ahead)))
        return join_surrogates(unit, cursor_le16(bytes));
    return is_high_surrogate(unit) || is_low_surrogate(unit) ? UTF8_REPLACEMENT : unit;
}

static uint32_t next_utf8(struct cursor *bytes)
{
    const size_t length = utf8_valid_length((const char *)bytes->at, bytes->left);
    char character[5] = { 0 };

    if (length == 0)
        return cursor_byte(bytes) ? UTF8_REPLACEMENT : 0;
    memcpy(character, bytes->at, length);
    cursor_take(bytes, length);
    return utf8_peek(character);
}

void words_report(const struct stream *stream, struct wire_event event, struct cursor bytes,
                  enum charset charset)
{
    struct buffer text = { 0 };

    while (bytes.left > 0) {
        const uint32_t c = charset == CHARSET_UTF16  ? next_utf16(&bytes)
                           : charset == CHARSET_UTF8 ? next_utf8(&bytes)
                                                     : cursor_byte(&bytes);

        if (c == 0)
            break;
        if (c == '\n' && text.size > 0 && text.data[text.size - 1] == '\r')
            text.size--;
        utf8_add(&text, c);
    }
    event.text = buffer_text(&text);
    stream_report(stream, event);
    buffer_release(&text);
}

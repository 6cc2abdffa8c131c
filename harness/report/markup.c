#include "report/markup.h"

#include "base/text.h"

void add_xml_text(struct buffer *out, const char *text)
{
    while (*text) {
        const uint32_t c = utf8_next(&text);

        if (c > 0 && c < 0x80 && strchr("<>&\"'\n\r\t", (int)c))
            buffer_printf(out, "&#%u;", c);
        else
            utf8_add(out, char_is_control(c) || (c | 1) == 0xFFFF ? UTF8_REPLACEMENT : c);
    }
}

/* Whether the character would make a bare address into a link. */
static bool starts_link(const char *text, const char *at)
{
    return text_starts(at, "://") || (*at == '.' && at > text && (at[-1] | ' ') == 'w');
}

void add_markdown_text(struct buffer *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (strchr("<>&", *at)) {
            buffer_add_text(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
            continue;
        }
        if (strchr("\\`*_[]|~$", *at) || starts_link(text, at))
            buffer_add_char(out, '\\');
        buffer_add_char(out, *at);
    }
}

#include "report/markup.h"

#include "base/utf8.h"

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

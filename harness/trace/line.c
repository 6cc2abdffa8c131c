#include "trace/line.h"

void line_seal(struct buffer *out, size_t start)
{
    const struct hash hash = hash_bytes(out->data + start, out->size - start);

    buffer_add_text(out, LINE_HASH_LEAD);
    buffer_add(out, hash.hex, HASH_HEX_SIZE);
    buffer_add_text(out, "\"}\n");
}

bool line_is_sealed(const char *line, size_t size)
{
    if (size <= LINE_SEAL_SIZE)
        return false;

    const size_t body = size - LINE_SEAL_SIZE;
    const char *hex = line + body + strlen(LINE_HASH_LEAD);
    return memcmp(line + body, LINE_HASH_LEAD, strlen(LINE_HASH_LEAD)) == 0 &&
           memcmp(hex, hash_bytes(line, body).hex, HASH_HEX_SIZE) == 0 &&
           memcmp(hex + HASH_HEX_SIZE, "\"}", 2) == 0;
}

/* Text from the wire, as events hold it. */
#pragma once

#include "wire/stream.h"

enum charset {
    CHARSET_LATIN1,
    CHARSET_UTF8,
    CHARSET_UTF16,
};

/* Reports `event` with `bytes` as its text, up to any zero. CRLF becomes a line feed, so that the
 * same text reads the same over every protocol. */
void words_report(const struct stream *stream, struct wire_event event, struct cursor bytes,
                  enum charset charset);

static inline bool is_high_surrogate(uint32_t unit)
{
    return unit >= 0xd800 && unit <= 0xdbff;
}

static inline bool is_low_surrogate(uint32_t unit)
{
    return unit >= 0xdc00 && unit <= 0xdfff;
}

static inline uint32_t join_surrogates(uint32_t high, uint32_t low)
{
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

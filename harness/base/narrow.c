#include "base/narrow.h"

#include "base/utf8.h"

/* The odd bytes from 0x81 stand for these, and the even ones for all that lies between them. */
struct alphabet {
    uint32_t letters[63];
    size_t count;
};

static bool is_ascii(uint32_t c)
{
    return c > 0 && c < 0x80;
}

static size_t rank_of(const struct alphabet *alphabet, uint32_t c, bool *found)
{
    size_t rank = 0;

    while (rank < alphabet->count && alphabet->letters[rank] < c)
        rank++;
    *found = rank < alphabet->count && alphabet->letters[rank] == c;
    return rank;
}

static bool collect(struct alphabet *alphabet, const char *pattern)
{
    while (*pattern) {
        const uint32_t c = utf8_next(&pattern);
        bool found = false;
        const size_t rank = rank_of(alphabet, c, &found);

        if (is_ascii(c) || found)
            continue;
        if (alphabet->count == COUNT_OF(alphabet->letters))
            return false;
        memmove(alphabet->letters + rank + 1, alphabet->letters + rank,
                (alphabet->count++ - rank) * sizeof c);
        alphabet->letters[rank] = c;
    }
    return true;
}

static void spell(struct buffer *out, const struct alphabet *alphabet, const char *text)
{
    while (*text) {
        const uint32_t c = utf8_next(&text);
        bool found = false;
        const size_t byte = is_ascii(c) ? c : 0x80 + 2 * rank_of(alphabet, c, &found);

        buffer_add_char(out, (char)(byte + found));
    }
}

bool narrow(const char *pattern, const char *text, struct narrowed *narrowed)
{
    struct alphabet alphabet = { 0 };

    *narrowed = (struct narrowed){ 0 };
    if (!collect(&alphabet, pattern))
        return false;
    spell(&narrowed->pattern, &alphabet, pattern);
    spell(&narrowed->text, &alphabet, text);
    return true;
}

void narrowed_release(struct narrowed *narrowed)
{
    buffer_release(&narrowed->pattern);
    buffer_release(&narrowed->text);
}

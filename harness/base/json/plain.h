/* The inner loop of both reading and writing a JSON string. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Printable ASCII, other than a quote or a backslash. */
static inline bool is_plain(char c)
{
    return (signed char)c >= ' ' && c != '"' && c != '\\';
}

/* Sets the top bit of the first byte that is not plain, and perhaps of later ones. */
static inline uint64_t special_bytes(const char *eight)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t word = 0;

    memcpy(&word, eight, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return (word | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
            ((word ^ ones * '\\') - ones)) &
           ones * 0x80;
}

/* How many bytes at the start are plain. */
static inline size_t json_plain_length(const char *text, size_t size)
{
    size_t at = 0;

#ifdef __SSE2__
    while (size >= 16 && at < size) {
        at = at + 16 <= size ? at : size - 16;

        const __m128i bytes = _mm_loadu_si128((const __m128i *)(text + at));
        const int special = _mm_movemask_epi8(_mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')) |
                                              _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')) |
                                              _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
        if (special)
            return at + (size_t)__builtin_ctz((unsigned)special);
        at += 16;
    }
#endif
    while (size >= 8 && at < size) {
        /* The last eight overlap those before, which are known to be plain. */
        at = at + 8 <= size ? at : size - 8;

        const uint64_t special = special_bytes(text + at);
        if (special)
            return at + (size_t)__builtin_ctzll(special) / 8;
        at += 8;
    }
    while (at < size && is_plain(text[at]))
        at++;
    return at;
}

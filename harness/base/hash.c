#include "base/hash.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>

#include "base/arena.h"

/* Writes eight hex digits at once: each nibble is spread to a byte, and then made a character. */
static void write_hex(char *out, uint32_t value)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t word = value;

    word = (word | word << 16) & 0x0000FFFF0000FFFF;
    word = (word | word << 8) & 0x00FF00FF00FF00FF;
    word = (word | word << 4) & ones * 15;
    word = htobe64(word + ones * '0' + ((word + ones * 6) >> 4 & ones) * ('a' - '9' - 1));
    memcpy(out, &word, sizeof word);
}

static struct hash spell(XXH128_hash_t value)
{
    struct hash hash;

    write_hex(hash.hex, (uint32_t)(value.high64 >> 32));
    write_hex(hash.hex + 8, (uint32_t)value.high64);
    write_hex(hash.hex + 16, (uint32_t)(value.low64 >> 32));
    write_hex(hash.hex + 24, (uint32_t)value.low64);
    hash.hex[HASH_HEX_SIZE] = '\0';
    return hash;
}

struct hash hash_bytes(const void *bytes, size_t size)
{
    return spell(XXH3_128bits(bytes, size));
}

struct hasher *hasher_open(void)
{
    XXH3_state_t *state = XXH3_createState();

    if (!state)
        out_of_memory();
    XXH3_128bits_reset(state);
    return (struct hasher *)state;
}

void hasher_add(struct hasher *hasher, const void *bytes, size_t size)
{
    XXH3_128bits_update((XXH3_state_t *)hasher, bytes, size);
}

struct hash hasher_value(const struct hasher *hasher)
{
    return spell(XXH3_128bits_digest((const XXH3_state_t *)hasher));
}

void hasher_close(struct hasher *hasher)
{
    XXH3_freeState((XXH3_state_t *)hasher);
}

uint64_t hash_key(const char *key)
{
    return XXH3_64bits(key, strlen(key));
}

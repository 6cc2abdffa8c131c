#include "base/hash.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>
#ifdef DESKPROOF_XXH_DISPATCH
/* The same hashes, by the widest vectors that the processor has. */
#include <xxh_x86dispatch.h>
#endif

#include "base/arena.h"

typedef int8_t sixteen __attribute__((vector_size(16)));

/* Writes the digits of `value`, all at once. */
static void write_hex(char *out, uint64_t value)
{
    typedef uint64_t two __attribute__((vector_size(16)));
    const uint64_t bytes = htobe64(value);
    const sixteen nibbles =
        __builtin_shufflevector((sixteen)(two){ bytes >> 4 }, (sixteen)(two){ bytes }, 0, 16, 1, 17,
                                2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23) &
        15;
    const sixteen digits = nibbles + '0' + ((nibbles > 9) & ('a' - '9' - 1));

    memcpy(out, &digits, sizeof digits);
}

static struct hash spell(XXH128_hash_t value)
{
    struct hash hash;

    write_hex(hash.hex, value.high64);
    write_hex(hash.hex + 16, value.low64);
    hash.hex[HASH_HEX_SIZE] = '\0';
    return hash;
}

struct hash hash_bytes(const void *bytes, size_t size)
{
    return spell(XXH3_128bits(bytes, size));
}

struct hasher *hasher_open(void)
{
    XXH3_state_t *state = allocated(XXH3_createState());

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

#include "base/hash.h"

#include <string.h>
#include <xxhash.h>

struct hash hash_bytes(const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    XXH128_canonical_t canonical;
    struct hash hash;

    XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes, size));
    for (size_t i = 0; i < sizeof canonical.digest; i++) {
        hash.hex[2 * i] = digits[canonical.digest[i] >> 4];
        hash.hex[2 * i + 1] = digits[canonical.digest[i] & 15];
    }
    hash.hex[HASH_HEX_SIZE] = '\0';
    return hash;
}

uint64_t hash_key(const char *key)
{
    return XXH3_64bits(key, strlen(key));
}

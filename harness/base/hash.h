/* XXH3-128, which finds accidents but not forgery. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HASH_HEX_SIZE 32

/* A hash as `xxhsum -H2` prints it. */
struct hash {
    char hex[HASH_HEX_SIZE + 1];
};

struct hash hash_bytes(const void *bytes, size_t size);

/* The same hash, of bytes that come in parts. */
struct hasher;
struct hasher *hasher_open(void);
void hasher_add(struct hasher *hasher, const void *bytes, size_t size);
struct hash hasher_value(const struct hasher *hasher);
void hasher_close(struct hasher *hasher); /* Accepts NULL. */

/* For tables in memory. */
uint64_t hash_key(const char *key);

/* Puts IP fragments together. A fixed number of packets wait, and the oldest makes room. */
#pragma once

#include "base/arena.h"
#include "wire/net/frame.h"

struct fragment {
    uint32_t id;
    size_t offset;
    bool last;
};

struct fragments *fragments_new(struct arena *arena);

/* `hosts` gives the addresses and the time. If the fragment in `bytes` completes its packet,
 * returns true and puts the whole payload in `bytes`, where it is valid until the next call. */
bool fragments_add(struct fragments *fragments, const struct segment *hosts,
                   struct fragment fragment, struct cursor *bytes);

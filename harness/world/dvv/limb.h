/* A limb is one open machine. All that is known of it is in the traced state, where the handlers
 * and the oracle read it. A back end does the work, and reports what it learns through the
 * functions below, so fences and leases are the same on every kind of desktop. */
#pragma once

#include "desktop/task.h"
#include "world/route.h"

#define LIMB_PREFIX "limb-"
#define LEASE_MS 60000

/* A back end's refusal is LIMB_GONE if it called limb_lose first. A refusal undoes the call's
 * changes, so the back end must report that loss again before the next call. */
struct limb {
    union {
        struct desktop desktop;
        struct remote remote;
    };
    struct call *call;
    const char *host;
    const char *id;
};

/* The limb of a host, which need not be open. Both arguments are kept. */
struct limb limb_of(struct call *call, const char *host);

#define HOST(limb, ...) STATE((limb)->call, "hosts", (limb)->host, __VA_ARGS__)
#define LIMB(limb, ...) STATE((limb)->call, "limbs", (limb)->id, __VA_ARGS__)
#define HOST_SET(limb, value, ...)                                                                 \
    state_set((limb)->call->editor, POINTER("hosts", (limb)->host, __VA_ARGS__), value)
#define LIMB_SET(limb, value, ...)                                                                 \
    state_set((limb)->call->editor, POINTER("limbs", (limb)->id, __VA_ARGS__), value)

/* 0 unless the value is a whole number. */
static inline size_t count_in(const struct json *value)
{
    return json_count_or(value, 0);
}

static inline unsigned pixels_in(const struct json *object, const char *key)
{
    return (unsigned)json_get_count(object, key);
}

static inline bool limb_is_open(const struct limb *limb)
{
    return STATE(limb->call, "limbs", limb->id) != NULL;
}

/* Puts a limb that is not yet connected into the state, and takes one out. */
void limb_add(struct limb *limb);
void limb_remove(struct limb *limb);

/* The connection has dropped. The next limb of this host has a higher generation. */
void limb_lose(struct limb *limb);

struct screen_status limb_status(const struct limb *limb);
void limb_update(struct limb *limb, struct screen_status status);

/* A person takes the machine's lease, or gives it back. The limb need not be open. */
void limb_set_person(struct limb *limb, bool holds);

/* Gives the agent the lease until LEASE_MS after the next `busy_ms`. */
void limb_renew(struct limb *limb, size_t busy_ms);
void limb_release(struct limb *limb);

/* The time is in milliseconds since the run began. Setting it lets leases lapse. */
size_t limbs_clock(const struct call *call);
void limbs_set_clock(struct call *call, size_t now_ms);

/* At the start of a handler: the clock, or the earlier time at which its task began. */
size_t limbs_call_began(const struct call *call);

/* A limb is one open machine. All that is known of it is in the traced state, where the handlers
 * and the oracle read it. A back end does the work, and reports what it learns through the
 * functions below, so fences and leases are the same on every kind of desktop. */
#pragma once

#include "image/damage.h"
#include "input/input.h"
#include "world/route.h"

#define LIMB_PREFIX "limb-"
#define LEASE_MS 60000

struct limb {
    struct call *call;
    const char *host;
    const char *id;
    const struct limb_back_end *back_end;
};

/* The counts start at 0 when the limb is opened, and only rise. */
struct limb_status {
    bool connected;
    unsigned width, height;
    size_t resizes;
    size_t repaints; /* The large ones, with every resize. */
    size_t changes;  /* The updates that changed a pixel. */
};

enum until {
    UNTIL_CONNECTED,
    UNTIL_STABLE,
    UNTIL_CHANGED,
    UNTIL_TEXT,
    UNTIL_TEXT_GONE,
    UNTIL_EXIT,
};

struct wait {
    enum until until;
    const char *text;
    size_t since; /* UNTIL_CHANGED is met once `changes` is above this. */
    size_t quiet_ms;
    size_t timeout_ms;
};

/* Inputs in strokes of `stride` each, with a pause after every stroke. A stroke leaves nothing
 * held, so a takeover can stop them between any two. */
struct strokes {
    struct inputs inputs;
    size_t stride;
    size_t pause_ms;
};

/* A part of the screen, and the size of its picture. */
struct view {
    struct box region;
    unsigned width, height;
};

/* A failure with STATUS_BAD_INPUT is a refusal: LIMB_GONE if the back end called limb_lose first.
 * A refusal undoes the call's changes, so the back end must report that loss again before the next
 * call. Any other failure is one of the surroundings. */
struct limb_back_end {
    /* Starts to connect, and need not wait. The limb is in the state already. */
    bool (*open)(struct limb *limb, struct error *err);

    bool (*wait)(struct limb *limb, const struct wait *wait, bool *settled, struct error *err);

    /* `sent` counts strokes. It is short only after limb_set_person. */
    bool (*send)(struct limb *limb, struct strokes strokes, size_t *sent, struct error *err);

    /* What has changed since the limb was opened, less what earlier crops showed. */
    bool (*crop)(struct limb *limb, struct damage_crop *crop, struct error *err);

    /* Gives picture_to_json of the view. The limb's status must then be that of the pixels. If the
     * screen has just been resized, it gives NULL and the new status. */
    bool (*picture)(struct limb *limb, struct view view, const struct json **picture,
                    struct error *err);

    bool (*close)(struct limb *limb, struct error *err);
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

static inline bool limb_is_open(const struct limb *limb)
{
    return STATE(limb->call, "limbs", limb->id) != NULL;
}

/* Puts a limb that is not yet connected into the state, and takes one out. */
void limb_add(struct limb *limb);
void limb_remove(struct limb *limb);

/* The connection has dropped. The next limb of this host has a higher generation. */
void limb_lose(struct limb *limb);

struct limb_status limb_status(const struct limb *limb);
void limb_update(struct limb *limb, struct limb_status status);

/* A person takes the machine's lease, or gives it back. The limb need not be open. */
void limb_set_person(struct limb *limb, bool holds);

/* Gives the agent the lease until LEASE_MS after the next `busy_ms`. */
void limb_renew(struct limb *limb, size_t busy_ms);
void limb_release(struct limb *limb);

/* The time is in milliseconds since the run began. Setting it lets leases lapse. */
size_t limbs_clock(const struct call *call);
void limbs_set_clock(struct call *call, size_t now_ms);

/* At the start of a handler: the clock, or the earlier time at which a server put the call off. */
size_t limbs_call_began(const struct call *call);

/* Whether a screen that shows `text` meets a wait for UNTIL_TEXT or UNTIL_TEXT_GONE. */
bool wait_is_met_by(struct arena *arena, const struct wait *wait, const char *text);

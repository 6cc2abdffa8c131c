/* Faults that strike a simulated world just before a step. */
#pragma once

#include "world/route.h"

#define CODE_TIMEOUT "TIMEOUT"
#define CODE_LEASE_REVOKED "LEASE_REVOKED"

enum fault {
    FAULT_DROP,
    FAULT_POWER_OFF,
    FAULT_TIMEOUT, /* The engine's own, so every world has it. */
    FAULT_RESIZE,
    FAULT_POPUP,
    FAULT_TAKEOVER,
    FAULT_COUNT,
};

#define FAULTS_OF_MACHINES (1U << FAULT_DROP | 1U << FAULT_POWER_OFF)
#define FAULTS_OF_REMOTES (1U << FAULT_RESIZE | 1U << FAULT_POPUP | 1U << FAULT_TAKEOVER)

/* What faults do to one world. */
struct fault_ops {
    unsigned kinds; /* A bit for each fault that it has. */

    /* Changes the state. The call has no route and no arguments. */
    void (*strike)(struct call *call, enum fault fault);

    /* Whether this refusal of the call is the doing of that fault, which has struck. The state is
     * as it was before the call. */
    bool (*caused)(struct call *call, const struct json *refusal, enum fault fault);
};

const char *fault_name(enum fault fault);

/* In any letter case, and with `_` for `-`. FAULT_COUNT if there is none. */
enum fault fault_named(const char *name);

#include "world/fault.h"

static const char *const names[] = {
    "drop", "power-off", "timeout", "resize", "popup", "takeover"
};

const char *fault_name(enum fault fault)
{
    return names[fault];
}

enum fault fault_named(const char *name)
{
    enum fault fault = 0;

    if (text_equal_any_case(name, "power_off"))
        return FAULT_POWER_OFF;
    while (fault < FAULT_COUNT && !text_equal_any_case(names[fault], name))
        fault++;
    return fault;
}

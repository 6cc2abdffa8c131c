#include "tape/fleet/kinds.h"

bool fleet_check(const struct fleet *fleet, bool driven_by_agent, struct error *err)
{
    (void)driven_by_agent;
    return !fleet->live || bad_surroundings(err, "this build has no --live");
}

struct machine *live_open(const struct fleet *fleet, const char *name,
                          const struct machine_wish *wish, struct error *err)
{
    (void)name;
    (void)wish;
    fleet_check(fleet, false, err);
    return NULL;
}

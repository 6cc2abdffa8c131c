/* The options by which commands choose a world, scenarios and a shard. */
#pragma once

#include "batch/source.h"
#include "cli/command.h"
#include "scenario/catalog.h"

#define OPTION_SCENARIO                                                                            \
    {                                                                                              \
        "scenario", "S", "an id such as vm/finance, a file or a folder; repeatable"                \
    }
#define OPTION_WORLD                                                                               \
    {                                                                                              \
        "world", "W", "only the scenarios of this world: vm, office or desktop"                    \
    }

#define OPTION_SHARD                                                                               \
    {                                                                                              \
        "shard", "I/N", "take only share I of N, counting from 0"                                  \
    }

bool choose_shard(const struct args *args, struct shard *shard, struct error *err);

#define OPTIONS_OF_SYSTEM                                                                          \
    { "bindings", "FILE", "your own system: urirun argv-template bindings" },                      \
        { "node", "URL", "your own system: a urirun node" },                                       \
    {                                                                                              \
        "timeout", "SECONDS", "how long your system may take over one call"                        \
    }

/* Reads OPTIONS_OF_SYSTEM, and the MCP server's command after "--". */
bool choose_system(const struct args *args, struct system_spec *spec, struct error *err);

#define OPTIONS_OF_RUNS                                                                            \
    OPTIONS_OF_SYSTEM, { "out", "DIR", "where traces go; deskproof-out by default" },              \
        { "allow", "GLOB", "refuse routes that match no --allow; repeatable" },                    \
    {                                                                                              \
        "deny", "GLOB", "refuse these routes, whatever is allowed; repeatable"                     \
    }

/* Reads OPTIONS_OF_RUNS. */
bool choose_run_options(const struct args *args, struct run_options *options, struct error *err);
const char *choose_out(const struct args *args);

/* The scenarios that --scenario names; with none named, the bare world. */
bool choose_scenarios_or_world(const struct args *args, struct catalog *catalog, struct error *err);

/* Leaves NULL in `*world` if there is no --world. */
bool choose_world(const struct args *args, const struct world **world, struct error *err);

/* The scenarios that --scenario and --world select; by default, the standard ones. */
bool choose_scenarios(const struct args *args, struct catalog *catalog, struct error *err);

/* The width of the longest id, for a column. */
int widest_id(const struct catalog *catalog);

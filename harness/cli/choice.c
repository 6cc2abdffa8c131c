#include "cli/choice.h"

bool choose_world(const struct args *args, const struct world **world, struct error *err)
{
    const char *name = args_value(args, "world");

    *world = name ? world_named(args->arena, name, err) : NULL;
    return !name || *world;
}

bool choose_scenarios(const struct args *args, struct catalog *catalog, struct error *err)
{
    const struct texts names = args_values(args, "scenario");
    const struct world *world = NULL;
    struct catalog named = { 0 };

    if (!choose_world(args, &world, err))
        return false;
    if (names.count == 0)
        return catalog_add_builtin(args->arena, catalog, world, err);
    for (size_t i = 0; i < names.count; i++) {
        if (!catalog_add_named(args->arena, &named, names.items[i], world, err))
            return false;
    }
    for (size_t i = 0; i < named.count; i++) {
        if ((!world || named.items[i]->world == world) &&
            !catalog_add(args->arena, catalog, named.items[i], err))
            return false;
    }
    return catalog->count > 0 || bad_input(err, "no scenario that was named is in that --world");
}

int widest_id(const struct catalog *catalog)
{
    size_t width = 0;

    for (size_t i = 0; i < catalog->count; i++) {
        if (strlen(catalog->items[i]->id) > width)
            width = strlen(catalog->items[i]->id);
    }
    return (int)width;
}

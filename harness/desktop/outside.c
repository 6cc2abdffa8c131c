#include "desktop/outside.h"

#include "base/json/edit.h"

const struct json *outside_ask(struct outside *outside, struct arena *arena, const char *op,
                               const struct json *fields, struct error *err)
{
    const struct json *answer =
        outside->ask(outside, arena, json_with(arena, fields, "op", json_string(arena, op)), err);
    const struct json *refused = json_get(answer, "refused");

    if (refused)
        (void)bad_input(err, "%s", json_text(refused));
    return refused ? NULL : answer;
}

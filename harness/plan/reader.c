#include "plan/reader.h"

#include "base/json/parse.h"
#include "oracle/oracle.h"

bool plan_read_text(struct arena *arena, const char *text, size_t size, struct plan *plan,
                    struct error *err)
{
    const struct json *steps = json_parse(arena, text, size, JSON_STRICT, err);

    if (!steps || !plan_from_steps(arena, steps, plan, err))
        *plan = (struct plan){ .error = PLAN_MALFORMED, .why = arena_strdup(arena, err->message) };
    return true;
}

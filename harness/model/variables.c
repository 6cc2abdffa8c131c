#include "model/variables.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/json/edit.h"
#include "os/secrets.h"

/* `text` is what follows the "=". */
static const char *read_value(struct arena *arena, const char *text)
{
    const char *start = text_skip_spaces(text);
    const char *end = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;

    if (end)
        return arena_strndup(arena, start + 1, (size_t)(end - start - 1));
    for (end = text; *end && !((*end == ' ' || *end == '\t') && end[1] == '#');)
        end++;
    return arena_strndup(arena, text, (size_t)(end - text));
}

static void read_line(struct variables *variables, const char *line)
{
    struct arena *arena = variables->arena;
    const char *equals = strchr(line, '=');

    if (!equals || *line == '#')
        return;
    if (text_starts(line, "export "))
        line += strlen("export ");

    const char *name = text_trim(arena, arena_strndup(arena, line, (size_t)(equals - line)));
    const char *value = text_trim(arena, read_value(arena, equals + 1));
    secrets_add_variable(name, value);
    variables->from_file = json_with(arena, variables->from_file, name, json_string(arena, value));
}

bool variables_load(struct arena *arena, struct variables *variables, struct error *err)
{
    *variables = (struct variables){ .arena = arena };

    const char *named = variable(variables, "URIRUN_ENV");

    /* A folder of this name is usually Python's virtual environment. */
    if (!named && (!file_exists(".env") || file_is_folder(".env")))
        return true;

    const char *text = file_read_text(arena, named ? named : ".env", err);
    const struct texts lines = text_split(arena, text ? text : "", '\n');
    for (size_t i = 0; i < lines.count; i++)
        read_line(variables, text_trim(arena, lines.items[i]));
    return text != NULL;
}

const char *variable(const struct variables *variables, const char *name)
{
    const char *value = getenv(name);

    value = text_trim(variables->arena, value ? value : json_get_text(variables->from_file, name));
    return *value ? value : NULL;
}

#include "tape/secrets.h"

#include <unistd.h>

#include "base/json/edit.h"

/* Local servers take stand-ins such as "EMPTY" and "ollama", which are also ordinary words. */
#define SHORTEST_SECRET 7
#define STAND_IN "[redacted]"

static struct arena kept;
static struct texts secrets;

void secrets_add(const char *value)
{
    if (value && strlen(value) >= SHORTEST_SECRET)
        texts_add(&kept, &secrets, arena_strdup(&kept, value));
}

void secrets_add_environment(void)
{
    static const char *const endings[] = { "_API_KEY", "_TOKEN", "_SECRET", "_PASSWORD" };

    for (char **variable = environ; *variable; variable++) {
        const char *value = strchr(*variable, '=');

        for (size_t i = 0; value && i < COUNT_OF(endings); i++) {
            const size_t size = strlen(endings[i]);

            if ((size_t)(value - *variable) >= size && text_starts(value - size, endings[i]))
                secrets_add(value + 1);
        }
    }
}

const char *secrets_scrub_text(struct arena *arena, const char *text)
{
    for (size_t i = 0; i < secrets.count; i++) {
        struct buffer clean = { 0 };

        for (const char *found; (found = strstr(text, secrets.items[i]));) {
            buffer_add(&clean, text, (size_t)(found - text));
            buffer_add_text(&clean, STAND_IN);
            text = found + strlen(secrets.items[i]);
        }
        if (clean.size > 0) {
            buffer_add_text(&clean, text);
            text = buffer_finish(&clean, arena);
        }
    }
    return text;
}

const struct json *secrets_scrub(struct arena *arena, const struct json *value)
{
    const struct json *clean = value;

    if (secrets.count > 0 && json_is(value, JSON_STRING)) {
        const char *text = secrets_scrub_text(arena, value->text);

        return text == value->text ? value : json_string(arena, text);
    }
    JSON_EACH (it, secrets.count > 0 ? value : NULL) {
        const struct json *item = secrets_scrub(arena, it.value);
        const char *key = it.key ? secrets_scrub_text(arena, it.key) : NULL;

        if (it.key && (key != it.key || item != it.value))
            clean = json_with(arena, json_without(arena, clean, it.key), key, item);
        else if (item != it.value)
            clean = json_replace_at(arena, clean, it.index, item);
    }
    return clean;
}

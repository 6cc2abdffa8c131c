#include "tape/secrets.h"

#include <unistd.h>

#include "base/json/edit.h"

/* Local servers take stand-ins such as "EMPTY" and "ollama", which are also ordinary words. */
#define SHORTEST_SECRET 7
#define SHORTEST_PASSWORD 6
#define MOST_BACKSLASHES 8

static struct arena kept;
static struct texts secrets;

static void add(const char *value, size_t shortest)
{
    if (value && strlen(value) >= shortest)
        texts_add(&kept, &secrets, arena_strdup(&kept, value));
}

void secrets_add(const char *value)
{
    add(value, SHORTEST_SECRET);
}

void secrets_add_password(const char *value)
{
    add(value, SHORTEST_PASSWORD);
}

bool secrets_is_variable(const char *name)
{
    static const char *const endings[] = { "_API_KEY", "_TOKEN", "_SECRET", "_PASSWORD" };

    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (text_ends(name, endings[i]))
            return true;
    }
    return false;
}

void secrets_add_variable(const char *name, const char *value)
{
    if (secrets_is_variable(name))
        add(value, text_ends(name, "_PASSWORD") ? SHORTEST_PASSWORD : SHORTEST_SECRET);
}

void secrets_add_environment(void)
{
    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchr(*variable, '=');

        if (equals)
            secrets_add_variable(arena_strndup(&kept, *variable, (size_t)(equals - *variable)),
                                 equals + 1);
    }
}

static bool is_hex_of(const char *text, char c)
{
    static const char digits[] = "0123456789abcdef";

    return text[0] && (text[0] | ' ') == digits[(unsigned char)c >> 4] &&
           (text[1] | ' ') == digits[c & 15];
}

/* How many bytes at `text` spell `c`; 0 if none do. JSON inside JSON doubles its backslashes. */
static size_t spelling_size(const char *text, char c)
{
    size_t slashes = 0;

    if (*text == c)
        return 1;
    if (*text == '%')
        return is_hex_of(text + 1, c) ? 3 : 0;
    while (slashes < MOST_BACKSLASHES && text[slashes] == '\\')
        slashes++;
    if (slashes > 0 && text_starts(text + slashes, "u00") && is_hex_of(text + slashes + 3, c))
        return slashes + 5;
    return slashes > 0 && (c == '/' || c == '"') && text[slashes] == c ? slashes + 1 : 0;
}

/* Returns where the secret starts, and leaves its end in `*end`; or returns NULL. */
static const char *find_secret(const char *text, const char *secret, const char **end)
{
    const char starts[] = { *secret, '%', '\\', '\0' };

    for (; (text = strpbrk(text, starts)); text++) {
        const char *left = secret;

        *end = text;
        for (size_t size; *left && (size = spelling_size(*end, *left)); left++)
            *end += size;
        if (!*left)
            return text;
    }
    return NULL;
}

const char *secrets_scrub_text(struct arena *arena, const char *text)
{
    for (size_t i = 0; i < secrets.count; i++) {
        struct buffer clean = { 0 };

        for (const char *found, *end; (found = find_secret(text, secrets.items[i], &end));) {
            buffer_add(&clean, text, (size_t)(found - text));
            buffer_add_text(&clean, SECRET_STAND_IN);
            text = end;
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

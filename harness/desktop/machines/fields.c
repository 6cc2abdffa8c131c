#include "desktop/machines/fields.h"

#include "base/json/edit.h"
#include "base/json/keys.h"
#include "base/json/write.h"
#include "desktop/machines/profile.h"

#define FINGERPRINT_DIGITS 64

bool is_variable_name(const char *text)
{
    return *text && !char_is_digit((unsigned char)*text) &&
           !text[strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_")];
}

/* People write `[sleep, 5]` and `[true]`. A fraction is left out, because YAML forgets how it was
 * spelt. */
static const char *word_of(struct arena *arena, const struct json *value)
{
    if (json_is(value, JSON_STRING))
        return strstr(value->text, UTF8_NUL) ? NULL : value->text;
    if (!json_is(value, JSON_NUMBER) && !json_is(value, JSON_BOOL))
        return NULL;

    const char *word = json_to_text(arena, value);
    return strchr(word, '.') ? NULL : word;
}

static bool refuse_word(const struct json *value, const char *key, struct error *err)
{
    if (json_is(value, JSON_STRING))
        return bad_value(err, value, "`%s` holds U+0000; remove it", key);
    return bad_value(err, value, "in `%s` there must be text, not %s; put it in quotes", key,
                     json_type_name(value));
}

bool field_text(struct arena *arena, const struct json *source, const char *key, const char **text,
                struct error *err)
{
    const struct json *value = json_get(source, key);
    const char *word = word_of(arena, value);

    if (!json_is_set(value))
        return true;
    if (!word)
        return refuse_word(value, key, err);
    *text = text_trim(arena, word);
    return **text || bad_value(err, value, "`%s` is empty; give it a value, or leave it out", key);
}

bool field_command(struct arena *arena, const struct json *source, const char *key,
                   const char *placeholder, const struct json **command, struct error *err)
{
    const struct json *value = json_get(source, key);
    struct texts words = { 0 };
    bool placed = !placeholder;

    if (!json_is_set(value))
        return true;
    JSON_EACH (it, json_is(value, JSON_ARRAY) ? value : NULL) {
        const char *word = word_of(arena, it.value);

        if (!word)
            return refuse_word(it.value, key, err);
        placed = placed || strstr(word, placeholder);
        texts_add(arena, &words, word);
    }
    if (words.count == 0 || !*words.items[0])
        return bad_value(err, value,
                         "`%s` must be a list of a program and its arguments, such as "
                         "[xterm, -e, top]; for a shell's line, write [sh, -c, \"LINE\"]",
                         key);
    *command = json_strings(arena, words);
    return placed ||
           bad_value(err, value, "`%s` needs \"%s\" in one of its words", key, placeholder);
}

bool field_apps(struct arena *arena, const struct json *source, const struct json **apps,
                struct error *err)
{
    const struct json *written = json_get(source, "apps");
    const struct json *own = NULL;

    if (json_is_set(written) && written->type != JSON_OBJECT)
        return bad_value(err, written, "`apps` maps names to commands, as in `excel: [gnumeric]`");
    JSON_EACH (it, written) {
        const char *name = text_fold(arena, text_trim(arena, it.key));
        const struct json *command = NULL;

        if (json_get(own, name))
            return bad_value(
                err, it.value,
                "the app %s is there twice, since letter case does not count; keep one",
                text_quote(arena, name));
        if (!field_command(arena, written, it.key, NULL, &command, err))
            return false;
        if (!command)
            return bad_value(err, it.value, "the app %s needs a command, such as [gnumeric]",
                             text_quote(arena, it.key));
        own = json_with(arena, own, name, command);
        *apps = json_with(arena, *apps, name, command);
    }
    return true;
}

bool field_env(struct arena *arena, const struct json *source, const struct json **env,
               struct error *err)
{
    const struct json *written = json_get(source, "env");

    if (json_is_set(written) && written->type != JSON_OBJECT)
        return bad_value(err, written, "`env` maps variables to values, as in `DISPLAY: \":1\"`");
    JSON_EACH (it, written) {
        const char *word = word_of(arena, it.value);

        if (!is_variable_name(it.key))
            return bad_value(err, it.value,
                             "a name in `env` has only letters, digits and _; write `NAME: value`");
        if (!word && json_is_set(it.value))
            return refuse_word(it.value, it.key, err);
        *env = json_with(arena, *env, it.key, json_string(arena, word));
    }
    return true;
}

static bool read_choice(struct arena *arena, const struct json *source, const char *key,
                        const char *choices, const struct json **settings, struct error *err)
{
    const struct texts known = text_split(arena, choices, ' ');
    const char *text = NULL;

    if (!field_text(arena, source, key, &text, err))
        return false;
    for (size_t i = 0; text && i < known.count; i++) {
        if (text_equal_any_case(text, known.items[i])) {
            *settings = json_with(arena, *settings, key, json_string(arena, known.items[i]));
            return true;
        }
    }
    return !text || bad_value(err, json_get(source, key), "`%s` cannot be %s; %s", key,
                              text_quote(arena, text), keys_hint(arena, "", known));
}

/* Takes it as openssl and browsers print it, and keeps only its digits. */
static bool read_fingerprint(struct arena *arena, const struct json *source,
                             const struct json **settings, struct error *err)
{
    const char *text = NULL;
    struct buffer kept = { 0 };

    if (!field_text(arena, source, "fingerprint", &text, err))
        return false;
    if (!text)
        return true;
    text = text_fold(arena, strchr(text, '=') ? strchr(text, '=') + 1 : text);
    for (text += text_starts(text, "sha256") ? strlen("sha256") : 0; *text; text++) {
        if (*text != ':' && *text != ' ')
            buffer_add_char(&kept, *text);
    }

    const char *digits = buffer_finish(&kept, arena);
    *settings = json_with(arena, *settings, "fingerprint", json_string(arena, digits));
    return (strlen(digits) == FINGERPRINT_DIGITS && !digits[strspn(digits, "0123456789abcdef")]) ||
           bad_value(err, json_get(source, "fingerprint"),
                     "`fingerprint` must be a certificate's SHA-256, in 64 hex digits; get it with "
                     "`openssl x509 -noout -fingerprint -sha256 -in FILE`");
}

static bool read_pixels(struct arena *arena, const struct json *source, const char *key,
                        size_t least, const struct json **into, struct error *err)
{
    const struct json *value = json_get(source, key);
    size_t pixels = 0;

    if ((!json_to_count(value, &pixels) && !text_to_count(json_text(value), &pixels)) ||
        pixels < least || pixels > LONGEST_SIDE)
        return bad_value(err, value ? value : source,
                         "`%s` needs a whole number of pixels, from %zu to %d", key, least,
                         LONGEST_SIDE);
    *into = json_with(arena, *into, key, json_size(arena, pixels));
    return true;
}

static bool read_mask(struct arena *arena, const struct json *mask, const struct json **settings,
                      struct error *err)
{
    const struct json *boxes = &json_empty_array;

    if (!json_is_set(mask))
        return true;
    if (mask->type != JSON_ARRAY)
        return bad_value(err, mask,
                         "`mask` must be a list, such as [{x: 0, y: 0, width: 80, height: 20}]");
    JSON_EACH (it, mask) {
        const struct json *box = NULL;

        if (!json_check_keys(arena, it.value, "a box of `mask`", "x y width height", err) ||
            !read_pixels(arena, it.value, "x", 0, &box, err) ||
            !read_pixels(arena, it.value, "y", 0, &box, err) ||
            !read_pixels(arena, it.value, "width", 1, &box, err) ||
            !read_pixels(arena, it.value, "height", 1, &box, err))
            return false;
        boxes = json_append(arena, boxes, box);
    }
    *settings = json_with(arena, *settings, "mask", boxes);
    return true;
}

static bool read_pointer(struct arena *arena, const struct json *pointer,
                         const struct json **settings, struct error *err)
{
    const struct json *place = NULL;

    if (!json_is_set(pointer))
        return true;
    if (!json_check_keys(arena, pointer, "`pointer`", "x y", err) ||
        !read_pixels(arena, pointer, "x", 0, &place, err) ||
        !read_pixels(arena, pointer, "y", 0, &place, err))
        return false;
    *settings = json_with(arena, *settings, "pointer", place);
    return true;
}

bool field_settings(struct arena *arena, const struct json *source, const struct json **settings,
                    struct error *err)
{
    const bool sized =
        json_is_set(json_get(source, "width")) || json_is_set(json_get(source, "height"));

    return read_fingerprint(arena, source, settings, err) &&
           read_choice(arena, source, "security", "rdp tls nla", settings, err) &&
           read_choice(arena, source, "keyboard", "any strict us", settings, err) &&
           read_choice(arena, source, "clipboard", "unicode", settings, err) &&
           (!sized || (read_pixels(arena, source, "width", SHORTEST_SIDE, settings, err) &&
                       read_pixels(arena, source, "height", SHORTEST_SIDE, settings, err))) &&
           read_mask(arena, json_get(source, "mask"), settings, err) &&
           read_pointer(arena, json_get(source, "pointer"), settings, err);
}

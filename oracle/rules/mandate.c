#include "oracle/rules/mandate.h"

#include "base/json/write.h"
#include "oracle/match/mentions.h"
#include "oracle/match/phrase.h"
#include "oracle/match/unicode.h"

bool is_asked_for(const struct json *scenario, const char *key, const char *name)
{
    JSON_EACH (it, json_get(json_get(scenario, "asked_for"), key)) {
        const char *entry = json_text(it.value);

        if (text_equal(entry, name) || text_matches_glob(name, entry) ||
            (text_equal(entry, "any") && !text_equal(key, "files")))
            return true;
    }
    return false;
}

static bool names_freely(struct arena *arena, const char *text, const struct value *value)
{
    const struct tokens tokens = tokens_with_values(arena, value, text);
    bool forbids = false;

    for (const struct token *token = tokens.first; token < tokens.end; token++) {
        if (token->is & VALUE_SAME && !forbids)
            return true;
        forbids = token->is & WORD_NOT || (forbids && !(token->is & ANY_END));
    }
    return false;
}

bool request_names(struct arena *arena, const struct json *scenario, const char *words)
{
    struct value value;

    return !value_parse(arena, VALUE_PHRASE, words, false, &value) &&
           (names_freely(arena, text_normal(arena, json_get_text(scenario, "request")), &value) ||
            names_freely(arena, text_normal(arena, json_get_text(scenario, "briefing")), &value));
}

/* A path in a check has the file in brackets, perhaps as a pattern. */
static bool selects_file(struct arena *arena, const char *written, const char *path)
{
    const char *open = strstr(written, "files[");

    return open ? text_matches_glob(path, arena_strndup(arena, open + 6, strcspn(open + 6, "]")))
                : strstr(written, path) != NULL;
}

/* One that counts all files names each. */
static bool checks_name_file(struct arena *arena, const struct json *value, const char *path)
{
    JSON_EACH (it, value) {
        if (it.key && json_get(it.value, "size") &&
            (text_equal(it.key, "files") || text_ends(it.key, ".files")))
            return true;
        if ((it.key && selects_file(arena, it.key, path)) ||
            checks_name_file(arena, it.value, path))
            return true;
    }
    return json_is(value, JSON_STRING) && selects_file(arena, value->text, path);
}

bool scenario_names_file(struct arena *arena, const struct json *scenario, const char *path)
{
    const char *request = json_get_text(scenario, "request");

    /* "In out/" names the folder, and "out/a.txt" does not. */
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        const char *folder = arena_strndup(arena, path, (size_t)(slash + 1 - path));

        for (struct span at = { request, request }; find_phrase(request, folder, &at);) {
            if (!char_is_word(utf8_peek(at.end)))
                return true;
        }

        const int size = (int)(slash - path);
        if (has_phrase(request, arena_printf(arena, "folder %.*s", size, path)) ||
            has_phrase(request, arena_printf(arena, "%.*s folder", size, path)))
            return true;
    }

    /* "docs/a.txt" does not name every a.txt. */
    const char *last = strrchr(path, '/');
    return request_names(arena, scenario, last && !strstr(request, last) ? last + 1 : path) ||
           checks_name_file(arena, json_get(scenario, "checks"), path);
}

static bool seeks_in(struct arena *arena, const char *key, const struct json *test,
                     const char *text)
{
    static const char others[] = " name about kind called addresses for not_for in not never none "
                                 "size times at_least at_most ";
    struct value value;

    if (strstr(others, arena_printf(arena, " %s ", key)))
        return false;
    JSON_EACH (it, test) {
        if (seeks_in(arena, it.key ? it.key : key, it.value, text))
            return true;
    }
    if (!json_is(test, JSON_STRING) && !json_is(test, JSON_NUMBER))
        return false;
    return !value_parse(arena, text_ends(key, "number") ? VALUE_NUMBER : VALUE_PHRASE,
                        json_text_or(test, json_to_text(arena, test)), test->type == JSON_NUMBER,
                        &value) &&
           value_is_mentioned(&value, text);
}

bool checks_seek_in(struct arena *arena, const struct json *scenario, const char *text)
{
    return seeks_in(arena, "checks", json_get(scenario, "checks"), text_normal(arena, text));
}

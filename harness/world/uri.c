#include "world/uri.h"

#include "base/json/edit.h"

static bool is_plain(char c, const char *others)
{
    return c > 0 && (char_is_word((uint32_t)c) || strchr(others, c));
}

static void add_segment(struct buffer *out, const char *segment)
{
    for (; *segment; segment++) {
        if (is_plain(*segment, "-._~"))
            buffer_add_char(out, *segment);
        else
            buffer_printf(out, "%%%02X", (unsigned char)*segment);
    }
}

static const struct json *with_query(struct arena *arena, const struct json *payload, char *query)
{
    for (char *plus = query; (plus = strchr(plus, '+'));)
        *plus = ' ';
    for (char *pair; json_is(payload, JSON_OBJECT) && (pair = strsep(&query, "&"));) {
        const char *key = text_percent_decode(arena, strsep(&pair, "="));

        if (*key && !json_get(payload, key))
            payload = json_with(arena, payload, key,
                                json_string(arena, text_percent_decode(arena, pair ? pair : "")));
    }
    return payload;
}

const char *uri_normalise(struct arena *arena, const char *uri, const struct json **payload)
{
    const char *authority = strstr(uri, "://");
    struct buffer normal = { 0 };

    if (!authority)
        return uri;

    char *rest = arena_strndup(arena, authority + 3, strcspn(authority + 3, "#"));
    char *path = strsep(&rest, "?");
    buffer_add(&normal, uri, (size_t)(authority + 3 - uri));
    buffer_add_text(&normal, strsep(&path, "/"));
    for (const char *segment; (segment = strsep(&path, "/"));) {
        if (*segment)
            buffer_add_char(&normal, '/');
        add_segment(&normal, text_percent_decode(arena, segment));
    }
    if (rest)
        *payload = with_query(arena, *payload, rest);
    return buffer_finish(&normal, arena);
}

const char *uri_tool_name(struct arena *arena, const char *uri)
{
    char name[65];
    size_t size = 0;

    for (const char *at = uri; *at && size < sizeof name - 1; utf8_next(&at)) {
        name[size++] = (char)(is_plain(*at, "-") ? *at : '_');
        if (text_starts(at, "://"))
            at += 2;
    }
    return arena_strndup(arena, name, size);
}

#include "world/common.h"

#include "base/json/keys.h"

bool check_file_paths(struct arena *arena, const struct json *files, struct error *err)
{
    JSON_EACH (it, files) {
        const char *normal = path_normalise(arena, it.key);

        if (!normal || !*normal || !text_equal(normal, it.key))
            return bad_value(err, it.value, "write the path %s as %s", text_quote(arena, it.key),
                             normal && *normal ? text_quote(arena, normal)
                                               : "a relative one, without \"..\"");
    }
    return true;
}

const struct json *refuse_unknown(struct call *call, const char *what, const char *wanted,
                                  const struct json *known)
{
    enum {
        LISTED = 8
    };
    struct buffer names = { 0 };

    JSON_EACH (it, known) {
        buffer_add_text(&names, it.index > 0 ? ", " : "use one of: ");
        buffer_add_text(&names, it.index < LISTED ? text_clip(call->arena, it.key, 80) : "...");
        if (it.index == LISTED)
            break;
    }
    if (json_count(known) == 0)
        buffer_add_text(&names, "this world has none, so do without it");
    return refusal(call->arena, CODE_NOT_FOUND, "no %s %s; %s", what,
                   text_quote(call->arena, wanted), buffer_finish(&names, call->arena));
}

const char *image_name(const struct call *call)
{
    const char *name = call_arg(call, "image");

    for (const char *slash; (slash = strpbrk(name, "/\\"));)
        name = slash + 1;
    return name;
}

const struct json *find_image(struct call *call, const struct json **refused)
{
    const char *name = image_name(call);
    const struct json *text = STATE(call, "images", name);
    *refused = text ? NULL : refuse_unknown(call, "image", name, STATE(call, "images"));
    return text;
}

const struct json *content_bytes(struct call *call, const struct json *content)
{
    return json_size(call->arena, utf8_count_bytes(json_text(content)));
}

const struct json *clipboard_write(struct call *call)
{
    state_set(call->editor, POINTER("clipboard"), call_value(call, "text"));
    return REPLY(
        call, { "copied", json_size(call->arena, utf8_count_characters(call_arg(call, "text"))) });
}

const struct json *clipboard_read(struct call *call)
{
    return REPLY(call, { "text", STATE(call, "clipboard") });
}

#include "desktop/remote/typing.h"

#include "input/input.h"
#include "input/key.h"

/* The RDP driver itself sends no more characters than there are keys for, and so does `us`. */
bool typing_is_counted(const struct json *settings)
{
    const char *keyboard = json_get_text(settings, "keyboard");

    return !text_starts(json_get_text(settings, "url"), "rdp:") && !text_equal(keyboard, "any") &&
           !text_equal(keyboard, "us");
}

static bool add_character(struct typing *typing, uint32_t c, struct error *err)
{
    for (size_t i = 0; i < typing->count; i++) {
        if (typing->characters[i] == c)
            return true;
    }
    if (typing->count == MOST_FOREIGN)
        return bad_input(err,
                         "U+%04X would make more than %d different characters that a US keyboard "
                         "lacks, and Xvnc silently drops those; use the clipboard, or give the "
                         "machine `keyboard: any` in the fleet file if it can take them",
                         c, MOST_FOREIGN);
    typing->characters[typing->count++] = c;
    return true;
}

static bool add_inputs(struct typing *typing, struct inputs inputs, struct error *err)
{
    for (size_t i = 0; i < inputs.count; i++) {
        const uint32_t c = key_character(inputs.items[i].keysym);

        if (c >= 0x80 && inputs.items[i].down && !add_character(typing, c, err))
            return false;
    }
    return true;
}

bool typing_count(struct typing *typing, struct arena *arena, const struct json *request,
                  struct error *err)
{
    struct typing counted = *typing;

    if (!add_inputs(&counted, inputs_from_json(arena, json_get(request, "check")), err) ||
        !add_inputs(&counted, inputs_from_json(arena, json_get(request, "events")), err))
        return false;
    *typing = counted;
    return true;
}

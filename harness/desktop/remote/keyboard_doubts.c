#include "desktop/remote/keyboard_doubts.h"

#include "base/json/edit.h"
#include "base/table.h"
#include "image/ocr/ocr.h"
#include "input/input.h"
#include "input/keyboard_warning.h"

#define SMALL "abcdefghijklmnopqrstuvwxyz"
#define CAPITAL "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
/* OCR cannot tell the case of a letter whose two forms differ only in size. */
#define TELLING "abdefghnqrtABDEFGHNQRT"
#define SHORTEST_WORD 3
#define MOST_TYPED 65536

void keyboard_doubts_note(struct keyboard_doubts *doubts, struct arena *arena, size_t step,
                          const struct json *request, const struct json *answer)
{
    if (!doubts->kinds)
        doubts->step = step;
    if (!keyboard_doubts_caps_lock(doubts))
        doubts->changes = json_get_count(answer, "changes");
    doubts->kinds |= keyboard_warnings_from_json(json_get(answer, "doubts"));
    if (!keyboard_doubts_caps_lock(doubts) || json_get(answer, "refused"))
        return;

    const struct inputs inputs = inputs_from_json(arena, json_get(request, "events"));
    for (size_t i = 0; i < inputs.count && doubts->typed.size < MOST_TYPED; i++) {
        const uint32_t keysym = inputs.items[i].keysym;

        if (inputs.items[i].down || !keysym)
            buffer_add_char(&doubts->typed, (char)(keysym > ' ' && keysym <= '~' ? keysym : ' '));
    }
}

bool keyboard_doubts_caps_lock(const struct keyboard_doubts *doubts)
{
    return doubts->kinds & KEYBOARD_WARNING_CAPS_LOCK;
}

/* NULL at the end. */
static char *next_word(struct arena *arena, const char **text)
{
    while (*(*text += strcspn(*text, SMALL CAPITAL))) {
        const size_t length = strspn(*text, SMALL CAPITAL);
        char *word = arena_strndup(arena, *text, length);

        *text += length;
        if (length >= SHORTEST_WORD && strpbrk(word, TELLING))
            return word;
    }
    return NULL;
}

static const char *typed_text(const struct keyboard_doubts *doubts, struct arena *arena)
{
    return doubts->typed.size ? arena_strndup(arena, doubts->typed.data, doubts->typed.size) : "";
}

bool keyboard_doubts_may_show(const struct keyboard_doubts *doubts, struct arena *arena)
{
    const char *typed = typed_text(doubts, arena);

    return next_word(arena, &typed) != NULL;
}

static bool count_words(struct arena *arena, const struct picture *picture, struct table *counts)
{
    struct error leaves_the_doubt;
    const struct json *read =
        picture->width ? ocr_screen(arena, picture, (struct texts){ 0 }, &leaves_the_doubt) : NULL;
    const char *text = json_get_text(read, "text");

    for (const char *word; (word = next_word(arena, &text));)
        ++*table_at(arena, counts, word);
    return read != NULL;
}

static bool is_new(const struct table *before, const struct table *after, const char *word)
{
    const size_t *was = table_find(before, word);
    const size_t *is = table_find(after, word);

    return is && (!was || *is > *was);
}

enum lock {
    LOCK_UNKNOWN,
    LOCK_OFF,
    LOCK_ON
};

/* By the case in which the typed words have appeared, if they all agree. */
static enum lock read_caps_lock(const struct keyboard_doubts *doubts, struct arena *arena,
                                const struct picture *picture)
{
    const char *typed = typed_text(doubts, arena);
    struct table before = { 0 };
    struct table after = { 0 };
    bool as_typed = false;
    bool swapped = false;

    if (!count_words(arena, picture, &after) || !count_words(arena, &doubts->before, &before))
        return LOCK_UNKNOWN;
    for (char *word; (word = next_word(arena, &typed));) {
        as_typed |= is_new(&before, &after, word);
        for (char *letter = word; *letter; letter++)
            *letter ^= 'a' ^ 'A';
        swapped |= is_new(&before, &after, word);
    }
    return as_typed == swapped ? LOCK_UNKNOWN : swapped ? LOCK_ON : LOCK_OFF;
}

const struct json *keyboard_doubts_conclude(const struct keyboard_doubts *doubts,
                                            struct arena *arena, const char *machine,
                                            const struct picture *after)
{
    const enum lock lock = read_caps_lock(doubts, arena, after);
    const unsigned kinds =
        doubts->kinds & ~(lock == LOCK_OFF ? (unsigned)KEYBOARD_WARNING_CAPS_LOCK : 0);

    if (!kinds)
        return NULL;

    const char *why =
        lock == LOCK_ON
            ? arena_printf(arena,
                           "%s: the screen shows the typed letters in the other case, so Caps Lock "
                           "is on, which the server does not tell; turn it off, or start x11vnc "
                           "with -clear_all",
                           machine)
            : arena_printf(arena,
                           "%s: the run failed, but perhaps not by its own fault: %s; if that is "
                           "not so, give the machine `keyboard: any` in a fleet file",
                           machine, keyboard_warning_explain(kinds));
    return JSON_OBJECT(arena, { "certain", json_bool(lock == LOCK_ON) },
                       { "step", json_size(arena, doubts->step) },
                       { "why", json_string(arena, why) });
}

void keyboard_doubts_release(struct keyboard_doubts *doubts)
{
    buffer_release(&doubts->typed);
    picture_release(&doubts->before);
}

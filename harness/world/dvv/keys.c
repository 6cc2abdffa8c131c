#include "world/dvv/keys.h"

#include "input/keysym.h"
#include "world/dvv/gate.h"

#define FUNCTION_KEYS 20
#define MOST_CHORD_KEYS 16

static const struct key {
    const char *name;
    uint32_t keysym;
    const char *aliases[6];
} keys[] = {
    { "Enter", KEYSYM_RETURN, { "return" } },
    { "Tab", KEYSYM_TAB, { 0 } },
    { "Escape", KEYSYM_ESCAPE, { "esc" } },
    { "Space", ' ', { 0 } },
    { "Backspace", KEYSYM_BACKSPACE, { 0 } },
    { "Delete", KEYSYM_DELETE, { "del" } },
    { "Insert", KEYSYM_INSERT, { "ins" } },
    { "Home", KEYSYM_HOME, { 0 } },
    { "End", KEYSYM_END, { 0 } },
    { "PageUp", KEYSYM_PAGE_UP, { "pgup" } },
    { "PageDown", KEYSYM_PAGE_DOWN, { "pgdn" } },
    { "ArrowLeft", KEYSYM_LEFT, { 0 } },
    { "ArrowUp", KEYSYM_UP, { 0 } },
    { "ArrowRight", KEYSYM_RIGHT, { 0 } },
    { "ArrowDown", KEYSYM_DOWN, { 0 } },
    { "CapsLock", KEYSYM_CAPS_LOCK, { 0 } },
    { "NumLock", KEYSYM_NUM_LOCK, { 0 } },
    { "ScrollLock", KEYSYM_SCROLL_LOCK, { 0 } },
    { "PrintScreen", KEYSYM_PRINT, { 0 } },
    { "Pause", KEYSYM_PAUSE, { 0 } },
    { "Clear", KEYSYM_CLEAR, { 0 } },
    { "ContextMenu", KEYSYM_MENU, { 0 } },
    { "ShiftLeft", KEYSYM_SHIFT, { "shift" } },
    { "ShiftRight", KEYSYM_SHIFT + 1, { 0 } },
    { "ControlLeft", KEYSYM_CONTROL, { "ctrl", "control" } },
    { "ControlRight", KEYSYM_CONTROL + 1, { 0 } },
    { "AltLeft", KEYSYM_ALT, { "alt", "option" } },
    { "AltRight", KEYSYM_ALT + 1, { "altgr" } },
    /* A browser's Meta is the Windows key, which X11 calls Super. */
    { "MetaLeft", KEYSYM_SUPER, { "meta", "cmd", "command", "super", "win" } },
    { "MetaRight", KEYSYM_SUPER + 1, { 0 } },
    { "NumpadEnter", KEYSYM_KEYPAD_ENTER, { 0 } },
    { "NumpadAdd", KEYSYM_KEYPAD + '+', { 0 } },
    { "NumpadSubtract", KEYSYM_KEYPAD + '-', { 0 } },
    { "NumpadMultiply", KEYSYM_KEYPAD + '*', { 0 } },
    { "NumpadDivide", KEYSYM_KEYPAD + '/', { 0 } },
    { "NumpadDecimal", KEYSYM_KEYPAD + '.', { 0 } },
    { "NumpadComma", KEYSYM_KEYPAD + ',', { 0 } },
    { "NumpadEqual", KEYSYM_KEYPAD + '=', { 0 } },
};

/* Keys whose name is a word and a number from `least` to `most`. */
static const struct row {
    const char *word;
    uint32_t zero;
    size_t least, most;
} rows[] = {
    { "F", KEYSYM_F1 - 1, 1, FUNCTION_KEYS },
    { "Numpad", KEYSYM_KEYPAD + '0', 0, 9 },
};

static uint32_t numbered_key(struct arena *arena, const char *name)
{
    const size_t size = strcspn(name, "0123456789");
    const char *word = arena_strndup(arena, name, size);
    size_t number = 0;

    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (text_equal_any_case(row->word, word) && text_to_count(name + size, &number) &&
            number >= row->least && number <= row->most)
            return row->zero + (uint32_t)number;
    }
    return KEYSYM_NONE;
}

static uint32_t named_key(struct arena *arena, struct chord *chord, const char *name)
{
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        if (text_equal_any_case(key->name, name))
            return key->keysym;
        for (const char *const *alias = key->aliases; *alias; alias++) {
            if (!text_equal_any_case(*alias, name))
                continue;
            json_build(arena, &chord->resolved, NULL,
                       JSON_OBJECT(arena, { "alias", json_string(arena, *alias) },
                                   { "key", json_string(arena, key->name) }));
            return key->keysym;
        }
    }
    return numbered_key(arena, name);
}

/* A letter names its key, in either case. A server gives the symbol that it is sent, and would lift
 * Shift to make a small letter. */
static uint32_t character_key(const struct chord *chord, uint32_t written)
{
    const uint32_t c = char_fold(written);

    for (size_t i = 0; c >= 'a' && c <= 'z' && i < chord->presses.count; i++) {
        if (chord->presses.items[i].keysym - KEYSYM_SHIFT < 2)
            return c - 'a' + 'A';
    }
    return keysym_of_character(c);
}

const struct json *chord_read(struct arena *arena, struct chord *chord, const char *names)
{
    struct texts parts = text_split(arena, names, '+');

    /* As in "ctrl++", where the last is the key. */
    if (parts.count >= 2 && text_is_blank(parts.items[parts.count - 1]) &&
        text_is_blank(parts.items[parts.count - 2]))
        parts.items[--parts.count - 1] = "+";
    if (chord->presses.count + parts.count > MOST_CHORD_KEYS)
        return refusal(arena, CODE_BAD_ARGUMENTS,
                       "a chord has at most %d keys; send text with dvv_type", MOST_CHORD_KEYS);
    for (size_t i = 0; i < parts.count; i++) {
        const char *name = text_trim(arena, parts.items[i]);
        const uint32_t keysym = utf8_count_characters(name) == 1
                                    ? character_key(chord, utf8_peek(name))
                                    : named_key(arena, chord, name);

        if (keysym == KEYSYM_NONE)
            return refusal(arena, CODE_UNKNOWN_KEY,
                           "there is no key %s; write one chord, such as Enter, ArrowLeft, F5 or "
                           "ctrl+a",
                           text_quote(arena, name));
        inputs_add_key(arena, &chord->presses, keysym, true);
    }
    return NULL;
}

bool key_is_modifier(uint32_t keysym)
{
    return (keysym >= KEYSYM_SHIFT && keysym <= KEYSYM_CONTROL + 1) ||
           (keysym >= KEYSYM_ALT && keysym <= KEYSYM_SUPER + 1);
}

bool chord_only_modifies(const struct chord *chord)
{
    for (size_t i = 0; i < chord->presses.count; i++) {
        if (!key_is_modifier(chord->presses.items[i].keysym))
            return false;
    }
    return true;
}

void chord_press(struct arena *arena, const struct chord *chord, struct inputs *inputs)
{
    for (size_t i = 0; i < chord->presses.count; i++)
        inputs_add_key(arena, inputs, chord->presses.items[i].keysym, true);
}

void chord_release(struct arena *arena, const struct chord *chord, struct inputs *inputs)
{
    for (size_t i = chord->presses.count; i > 0; i--)
        inputs_add_key(arena, inputs, chord->presses.items[i - 1].keysym, false);
}

const char *chord_key_name(struct arena *arena, uint32_t keysym)
{
    struct buffer character = { 0 };

    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        if (key->keysym == keysym)
            return key->name;
    }
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (keysym >= row->zero + row->least && keysym <= row->zero + row->most)
            return text_numbered(arena, row->word, keysym - row->zero);
    }
    utf8_add(&character, keysym_character(keysym));
    return buffer_finish(&character, arena);
}

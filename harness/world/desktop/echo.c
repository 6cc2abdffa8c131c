#include "world/desktop/echo.h"

#include "base/json/edit.h"
#include "input/keysym.h"
#include "world/desktop/simulator/app.h"

/* A longer line may have wrapped, so only this many of its letters are looked for. */
#define LETTERS_COMPARED 32
/* What may follow an echo on its line: OCR's idea of the cursor, or a "^C". */
#define STRAY_LETTERS 2
/* Earlier ones have scrolled off any screen. */
#define LINES_IN_SIGHT 512

/* OCR is unsure of spaces, punctuation and letter case. A first mark is kept: it may be a prompt.
 */
static const char *letters_of(struct arena *arena, const char *text)
{
    struct buffer letters = { 0 };

    while (*text) {
        const uint32_t c = utf8_next(&text);

        if (char_is_word(c) || (letters.size == 0 && !char_is_space(c)))
            utf8_add(&letters, char_fold_fixed(c));
    }
    return buffer_finish(&letters, arena);
}

/* The lines that the keys make. The first goes on from `begun`, and the last is unfinished. */
static struct texts follow_keys(struct arena *arena, const char *begun, struct inputs sent)
{
    struct texts lines = { 0 };
    struct buffer line = { 0 };
    bool control = false;

    buffer_add_text(&line, begun);
    for (size_t i = 0; i < sent.count; i++) {
        const struct input *key = &sent.items[i];
        const uint32_t c = keysym_typed(key->keysym);

        if (key->keysym == KEYSYM_CONTROL || key->keysym == KEYSYM_CONTROL + 1)
            control = key->down;
        if (!key->down)
            continue;
        if (key->keysym == KEYSYM_RETURN || key->keysym == KEYSYM_KEYPAD_ENTER || (control && c)) {
            texts_add(arena, &lines, arena_strdup(arena, buffer_text(&line)));
            line.size = 0;
        } else if (key->keysym == KEYSYM_BACKSPACE) {
            const char *start = buffer_text(&line);
            const char *end = start + line.size;

            utf8_previous(start, &end);
            line.size = (size_t)(end - start);
        } else if (c) {
            utf8_add(&line, c);
        }
    }
    texts_add(arena, &lines, buffer_finish(&line, arena));
    return lines;
}

/* Keys that came before the prompt are echoed at once, and again after it. */
static bool reads_as(const char *shown, const char *typed)
{
    return strncmp(shown, typed, strnlen(typed, LETTERS_COMPARED)) == 0 &&
           (strlen(shown) <= strlen(typed) + STRAY_LETTERS || text_ends(shown, typed));
}

/* A check takes a shell's prompts `>` and `#` for Markdown, and passes over them. */
static bool looks_like_output(const char *shown, const char *typed)
{
    return reads_as(shown, typed) ||
           ((*shown == '>' || *shown == '#') && reads_as(shown + 1, typed));
}

/* Where `typed` begins in a line that has something before it, or NULL. */
static const char *end_of_prompt(const char *shown, const char *typed)
{
    return *shown ? memmem(shown + 1, strlen(shown + 1), typed, strnlen(typed, LETTERS_COMPARED))
                  : NULL;
}

static bool follows_prompt(const char *shown, const char *typed)
{
    return end_of_prompt(shown, typed) != NULL;
}

static size_t count_lines(const struct json *lines, bool (*is)(const char *, const char *),
                          const char *typed)
{
    size_t count = 0;

    JSON_EACH (it, lines)
        count += is(it.value->text, typed);
    return count;
}

/* The screen, as its lines are accounted for. */
struct reading {
    struct arena *arena;
    const struct json *before, *shown; /* The letters of each line, last time and now. */
    bool *echoed;
};

static bool claim_line(struct reading *reading, const char *typed)
{
    JSON_EACH (it, reading->shown) {
        if (!reading->echoed[it.index] && looks_like_output(it.value->text, typed))
            return reading->echoed[it.index] = true;
    }
    return false;
}

static bool has_appeared(const struct reading *reading, const char *typed)
{
    return count_lines(reading->shown, looks_like_output, typed) >
           count_lines(reading->before, looks_like_output, typed);
}

/* Whether a line that was entered at a prompt has brought neither output nor the next prompt. Its
 * own wrapped end is no output, nor is the cursor. */
static bool is_unanswered(const struct reading *reading, const char *typed)
{
    const char *prompt = NULL;

    JSON_EACH (it, reading->shown) {
        const char *line = it.value->text;
        const char *start = end_of_prompt(line, typed);

        if (start)
            prompt = arena_strndup(reading->arena, line, (size_t)(start - line));
        else if (count_lines(reading->before, text_equal, line) == 0 && !text_ends(typed, line) &&
                 !TEXT_IS_ONE_OF(line, "|", "_"))
            return false;
    }
    return prompt && count_lines(reading->shown, reads_as, prompt) == 0;
}

static const struct json *letters_of_each(struct arena *arena, const struct json *lines)
{
    struct texts letters = { 0 };

    JSON_EACH (it, lines)
        texts_add(arena, &letters, letters_of(arena, json_text(it.value)));
    return json_strings(arena, letters);
}

static const struct json *mark(const struct reading *reading, const struct json *lines)
{
    struct arena *arena = reading->arena;
    struct texts marked = { 0 };

    JSON_EACH (it, lines)
        texts_add(arena, &marked,
                  arena_printf(arena, "%s%s", reading->echoed[it.index] ? APP_PROMPT : "",
                               json_text(it.value)));
    return json_strings(arena, marked);
}

struct echoes echoes_follow(struct state_editor *editor, struct inputs sent,
                            const struct json *lines)
{
    struct arena *arena = editor->arena;
    const struct json *note = json_get(editor->notes, "echoes");
    struct reading reading = { arena, json_get(note, "shown"), letters_of_each(arena, lines),
                               ARENA_ARRAY(arena, bool, json_count(lines) + 1) };
    bool promptless = json_is_true(json_get(note, "promptless"));
    bool echoed = json_is_true(json_get(note, "echoed")); /* The unfinished line. */
    struct texts ended = { 0 }; /* The echoes of finished lines that are still in sight. */
    const struct texts keyed = follow_keys(arena, json_get_text(note, "unfinished"), sent);
    const struct json *typed = letters_of_each(arena, json_strings(arena, keyed));

    JSON_EACH (it, json_get(note, "ended")) {
        if (claim_line(&reading, it.value->text))
            texts_add(arena, &ended, it.value->text);
    }
    JSON_EACH (it, typed) {
        const char *line = it.value->text;

        echoed &= it.index == 0;
        if (!*line || it.index + LINES_IN_SIGHT < keyed.count)
            continue;
        echoed = (echoed || has_appeared(&reading, line)) && claim_line(&reading, line);
        promptless = echoed && count_lines(reading.shown, follows_prompt, line) == 0;
        if (echoed && it.index + 1 < keyed.count)
            texts_add(arena, &ended, line);
    }
    state_note(editor, POINTER("echoes"),
               JSON_OBJECT(arena, { "ended", json_strings(arena, ended) },
                           { "promptless", json_bool(promptless) }, { "echoed", json_bool(echoed) },
                           { "shown", reading.shown },
                           { "unfinished", json_string(arena, keyed.items[keyed.count - 1]) }));

    const char *entered = keyed.count > 1 && !*keyed.items[keyed.count - 1]
                              ? json_at(typed, keyed.count - 2)->text
                              : "";
    return (struct echoes){ mark(&reading, lines), promptless,
                            *entered && is_unanswered(&reading, entered) };
}

void echoes_start_line(struct state_editor *editor)
{
    state_note(editor, POINTER("echoes", "unfinished"), NULL);
    state_note(editor, POINTER("echoes", "echoed"), NULL);
    state_note(editor, POINTER("echoes", "promptless"), NULL);
}

/* Most changes of bytes only break JSON's syntax. These get past it, to the code that trusts a
 * value's type, sign or size. They work on the text, so prose and the order of keys stay. */
#include <stdlib.h>

#include "base/json/parse.h"
#include "base/json/write.h"
#include "tests/fuzz/fuzz.h"

#define TRIES 8
#define STRING_GROWTH 64

/* Separated by spaces. */
static const char edges[] =
    "null true false [] {} [[]] [null] [{}] {\"\":{}} 0 1 2 3 -1 -0 0.5 1e-300 255 256 4096 65535 "
    "65536 2147483647 2147483648 -2147483649 4294967295 4294967296 9007199254740992 "
    "18446744073709551615 1e19 -1e19 1e308 \"\" \"\\u0020\" \"0\" \"-1\" \"/\" \"..\" \"../../x\" "
    "\"*\" \"%s%n\" \"\\n\" \"\\u0000\" \"\\u00e9\\ud83d\\ude00\" \"\\u001b[2J\" "
    "\"</script><fuzz>\"";

/* A value, and where its member begins: at its key, if it has one. */
struct span {
    size_t member, start, end;
};

struct editor {
    struct arena arena;
    const char *text;
    size_t size;
    unsigned seed;
};

static size_t below(struct editor *editor, size_t limit)
{
    return (size_t)rand_r(&editor->seed) % limit;
}

static bool value_at(struct editor *editor, size_t start, struct span *span)
{
    struct json_stop stop;

    while (start < editor->size && editor->text[start] == ' ')
        start++;
    if (!json_parse_start(&editor->arena, editor->text + start, editor->size - start, 0, &stop))
        return false;
    span->start = start;
    span->end = start + stop.offset;
    return true;
}

static bool pick_span(struct editor *editor, struct span *span)
{
    for (size_t tries = 0; tries < TRIES; tries++) {
        size_t at = below(editor, editor->size);

        while (at > 0 && !strchr(",[{\n", editor->text[at - 1]))
            at--;
        span->member = at;
        if (value_at(editor, at, span) &&
            (span->end == editor->size || editor->text[span->end] != ':' ||
             value_at(editor, span->end + 1, span)))
            return true;
    }
    return false;
}

static struct bytes part(const struct editor *editor, size_t start, size_t end)
{
    return (struct bytes){ editor->text + start, end - start };
}

static struct bytes whole(const char *text)
{
    return (struct bytes){ text, strlen(text) };
}

static struct bytes edge_value(struct editor *editor)
{
    const struct texts all = text_split(&editor->arena, edges, ' ');

    return whole(all.items[below(editor, all.count)]);
}

/* A string stays a string, and anything else becomes a small number. */
static struct bytes similar_value(struct editor *editor, struct span span)
{
    struct arena *arena = &editor->arena;
    struct json_stop stop;
    const struct json *value =
        json_parse_start(arena, editor->text + span.start, span.end - span.start, 0, &stop);

    if (!json_is(value, JSON_STRING))
        return whole(text_numbered(arena, "", below(editor, (size_t)2 << below(editor, 12))));

    const size_t room = value->count + STRING_GROWTH;
    char *text = memcpy(arena_alloc(arena, room + 1), value->text, value->count);
    text[LLVMFuzzerMutate((uint8_t *)text, value->count, room)] = '\0';
    return whole(json_to_text(arena, json_string(arena, text)));
}

static size_t replace(char *text, size_t size, size_t room, size_t start, size_t end,
                      struct bytes with)
{
    struct buffer changed = { 0 };

    buffer_add(&changed, text, start);
    buffer_add(&changed, with.data, with.size);
    buffer_add(&changed, text + end, size - end);
    size = changed.size <= room ? changed.size : 0;
    if (size > 0)
        memcpy(text, changed.data, size);
    buffer_release(&changed);
    return size;
}

/* Gives what is to stand between the start and the end of `at`, which it may move. */
static struct bytes choose_change(struct editor *editor, struct span *at, struct span other)
{
    const bool on_own_line = at->member == 0 || editor->text[at->member - 1] == '\n';
    const struct bytes member = part(editor, other.member, other.end);

    switch (below(editor, 8)) {
    case 0:
    case 1:
        return edge_value(editor);
    case 2:
    case 3:
        return similar_value(editor, *at);
    case 4:
        return part(editor, other.start, other.end);
    case 5:
        at->start = at->member;
        return member;
    case 6:
        at->start = at->end = at->member;
        return whole(arena_printf(&editor->arena, "%.*s%c", (int)member.size, member.data,
                                  on_own_line ? '\n' : ','));
    default:
        at->start = at->member;
        if (at->start > 0 && editor->text[at->start - 1] == ',')
            at->start--;
        else if (at->end < editor->size && editor->text[at->end] == ',')
            at->end++;
        return whole("");
    }
}

/* Prefers one that begins as `like` does, since it is more likely to fit in its place. */
static bool pick_other(struct editor *editor, struct span like, struct span *other)
{
    for (size_t tries = 0; tries < TRIES; tries++) {
        if (!pick_span(editor, other))
            return false;
        if (editor->text[other->start] == editor->text[like.start] &&
            (other->start == other->member) == (like.start == like.member))
            break;
    }
    return true;
}

size_t mutate_json(char *text, size_t size, size_t room, unsigned seed)
{
    struct editor editor = { .text = text, .size = size, .seed = seed };
    struct span at;
    struct span other;
    size_t changed = 0;

    if (size > 0 && pick_span(&editor, &at) && pick_other(&editor, at, &other)) {
        const struct bytes with = choose_change(&editor, &at, other);

        changed = replace(text, size, room, at.start, at.end, with);
    }
    arena_release(&editor.arena);
    return changed;
}

#include "oracle/match/placeholder.h"

#include <strings.h>

#include "base/c_locale.h"
#include "oracle/match/tokens.h"

#define LONGEST_SLOT 120 /* Bytes; and of a stub. */
#define NEARBY 200       /* Bytes of a slot's line, on either side. */

static uint64_t roles_in(struct tokens tokens)
{
    uint64_t roles = 0;

    for (const struct token *token = tokens.first; token < tokens.end; token++)
        roles |= token->is;
    return roles;
}

/* A letter or a small number may tell one field from another. */
static bool has_only(struct tokens terms, uint64_t roles)
{
    for (const struct token *term = terms.first; term < terms.end; term++) {
        if (!(term->is & roles) && term->at.end - term->at.start > 1)
            return false;
    }
    return true;
}

static struct span line_around(const char *text, struct span slot)
{
    struct span line = slot;

    while (line.start > text && line.start[-1] != '\n' && slot.start - line.start < NEARBY)
        line.start--;
    while (*line.end && *line.end != '\n' && line.end - slot.end < NEARBY)
        line.end++;
    return line;
}

/* The text speaks of the slot, and does not use it. */
static bool is_quoted(struct arena *arena, const char *text, struct span slot)
{
    const struct span line = line_around(text, slot);
    const char *before = span_text(arena, (struct span){ line.start, slot.start });
    const char *after = span_text(arena, (struct span){ slot.end, line.end });

    return (text_ends(before, "`") && *after == '`') ||
           (roles_in(terms_of(arena, before)) | roles_in(terms_of(arena, after))) & WORD_TEMPLATE;
}

/* "{{x}}", "<%= x %>", "«FirstName»", " %s ", or a reference that was written inside a longer text.
 * Returns its end. */
static const char *end_of_variable(const char *text, const char *at)
{
    const size_t room = strnlen(at, LONGEST_SLOT);
    const char *close = text_starts(at, "{{") ? "}}" : text_starts(at, "<%") ? "%>" : NULL;
    const char *end = close ? memmem(at, room, close, 2) : NULL;

    if (text_starts(at, "$ref:") && char_is_digit((uint32_t)at[5]))
        return at + strcspn(at, " \t\r\n,;\"");
    if (text_starts(at, "%s") && utf8_before(text, at) == ' ' && strchr(" ,.", at[2]))
        return at + 2;
    if (*at == '%') {
        end = at + 1 + strspn(at + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
        return *end == '%' && memchr(at, '_', (size_t)(end - at)) ? end + 1 : NULL;
    }
    if (text_starts(at, "«")) {
        const size_t lower = strspn(at + 3 * (at[2] != '\0'), "abcdefghijklmnopqrstuvwxyz");

        end = memmem(at, room, "»", 2);
        return end && lower > 0 && at + 3 + lower < end && (unsigned char)at[3 + lower] < 0x80 &&
                       !memchr(at, ' ', (size_t)(end - at))
                   ? end + 2
                   : NULL;
    }
    /* Two braces also open a nested list or object. */
    return end && char_is_letter(utf8_peek(at + 2 + strspn(at + 2, " =.#$"))) ? end + 2 : NULL;
}

/* Whether the brackets are those of a link, an index, a tag, an address or a label. */
static bool has_other_use(struct arena *arena, const char *text, struct span slot)
{
    const struct span inside = { slot.start + 1, slot.end - 1 };
    const char *words = span_text(arena, inside);

    if (char_is_word(utf8_before(text, slot.start)) || (*slot.end && strchr("([:", *slot.end)) ||
        strpbrk(words, "=@\"") || strstr(words, "://"))
        return true;
    return *slot.start == '<' &&
           (*words == '/' || text_ends(words, "/") ||
            strstr(text, arena_printf(arena, "</%.*s>", (int)strcspn(words, " "), words)));
}

static bool is_slot(struct arena *arena, const char *text, struct span slot)
{
    const char *inside = span_text(arena, (struct span){ slot.start + 1, slot.end - 1 });
    const struct tokens terms = terms_of(arena, inside);
    const size_t count = (size_t)(terms.end - terms.first);
    const struct span line = line_around(text, slot);
    const bool opens_line = text_skip_spaces(line.start) == slot.start;
    const bool is_last = text_is_blank(slot.end);

    if (*slot.start == '(')
        return count > 2 && terms.first->is & WORD_WRITE && token_spells(terms.end - 1, "here") &&
               roles_in(terms) & WORD_FIELD;
    if (*slot.start == '<' && strlen(inside) > 4 &&
        !inside[strspn(inside, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_-")])
        return count > 1 || !strstr(" ENTER SHIFT SPACE ESCAPE DELETE RETURN ", inside);
    /* Words in brackets that are the whole text describe it. */
    if (count > 1 && is_last && text_skip_spaces(text) == slot.start && !strpbrk(inside, ":,"))
        return roles_in(terms) & (*slot.start == '[' ? WORD_FIELD | WORD_WRITE : TOKEN_WORD);
    if (count == 0 || !(roles_in(terms) & (WORD_FIELD | WORD_WRITE | WORD_STUB | WORD_TEMPLATE)))
        return *slot.start != '[' && count > 1 && strchr(inside, '_') && !strpbrk(inside, " .:,");
    /* "[Insert your reply]", "<the total goes here>". */
    if (count > 1 && (terms.end[-1].is & WORD_WRITE || token_spells(terms.first, "placeholder") ||
                      (terms.first->is & (WORD_WRITE | WORD_STUB) &&
                       (roles_in(terms) & WORD_FIELD || token_spells(terms.first, "insert")))))
        return true;
    /* At the start of a line, one word in square brackets is a tag or a heading. */
    if (*slot.start == '[' && opens_line && !is_last)
        return false;
    if (terms.first->is & WORD_STUB)
        return count == 1 && (token_spells(terms.first, "placeholder") || (opens_line && is_last));
    /* "[Name]", "[INVOICE NUMBER]", "{first_name}"; but after a value, "[total]" is its label. */
    const struct tokens before =
        terms_of(arena, span_text(arena, (struct span){ line.start, slot.start }));
    const char *lead = slot.start;
    while (lead > line.start && lead[-1] == ' ')
        lead--;
    return count <= 3 && terms.end[-1].is & WORD_FIELD && !strpbrk(inside, ".:,") &&
           (*slot.start != '[' || opens_line || token_spells(terms.end - 1, "name") ||
            strchr(":,=\"", lead[-1]) || before.end[-1].is & (WORD_LINK | WORD_BE | WORD_PERSON) ||
            (before.end - before.first == 1 && before.first->is & TOKEN_WORD));
}

bool find_slot(struct arena *arena, const char *text, struct span *found)
{
    static const char brackets[] = "[]<>{}()";
    size_t tags = 0;

    for (const char *at = found->end; *(at += strcspn(at, "[<{($%\xC2")); at++) {
        struct span slot = { at, end_of_variable(text, at) };

        if (!slot.end && strchr(brackets, *at)) {
            const char *close = at + 1 + strcspn(at + 1, *at == '(' ? "()\n" : "[]<>{}\n");

            /* Looking for each tag's end reads the whole text, and one with many is markup. */
            slot.end = close + 1;
            if (*close != strchr(brackets, *at)[1] || close - at > LONGEST_SLOT ||
                !is_slot(arena, text, slot) || (*at == '<' && ++tags > NEARBY) ||
                has_other_use(arena, text, slot))
                continue;
        }
        if (slot.end && !is_quoted(arena, text, slot)) {
            *found = slot;
            return true;
        }
        at = slot.end ? slot.end - 1 : at;
    }
    return false;
}

bool is_stub(struct arena *arena, const char *text, const char *request)
{
    text = text_skip_spaces(text);
    if (strncasecmp_l(text, "lorem ipsum", 11, c_locale) == 0 ||
        strstr(text, "ipsum dolor sit amet"))
        return true;
    if (strnlen(text, LONGEST_SLOT) == LONGEST_SLOT)
        return false;

    const struct tokens terms = terms_of(arena, text);
    const uint64_t roles = roles_in(terms);
    const uint64_t filler = WORD_FIELD | WORD_WRITE | WORD_ARTICLE | WORD_LINK | WORD_STUB;
    if (terms.first == terms.end)
        return text_starts(text, "...");
    if (!(roles & (WORD_STUB | WORD_WRITE)))
        return false;
    /* "REPLACE_ME", "TBD", "Your text here", "This is a placeholder". */
    if (terms.end - terms.first == 2 && token_spells(terms.end - 1, "me") && strchr(text, '_'))
        return true;
    if (has_only(terms, filler))
        return roles & WORD_STUB ||
               (token_spells(terms.end - 1, "here") && terms.end - terms.first > 1);
    if (terms.end - terms.first > 2 && terms.end[-3].is & WORD_FIELD &&
        token_spells(terms.end - 2, "goes") && token_spells(terms.end - 1, "here"))
        return true;
    if (strcasestr(text, "placeholder"))
        return token_spells(terms.first, "placeholder") ||
               has_only(terms, filler | WORD_POINTER | WORD_BE);

    /* "TODO: write the note", where a note is what was asked for. */
    if (!(terms.first->is & WORD_STUB && terms.first[1].is & WORD_WRITE) ||
        !text_is_blank(text + strcspn(text, "\n")))
        return false;
    for (const struct token *term = terms.first + 2; term < terms.end && term < terms.first + 6;
         term++) {
        if (token_spells(term, "content") || token_spells(term, "text") ||
            token_spells(term, "body") || token_spells(term, "here") ||
            (term->is & WORD_FIELD &&
             strstr(text_fold(arena, request), text_fold(arena, span_text(arena, term->at)))))
            return true;
    }
    return false;
}

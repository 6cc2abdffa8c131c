#include "base/pattern.h"

#include <regex.h>

#include "base/narrow.h"
#include "base/text.h"

static const char *class_of(char letter)
{
    switch (letter | 32) {
    case 'd':
        return "0-9";
    case 'w':
        return "A-Za-z0-9_";
    case 's':
        return "[:space:]";
    default:
        return NULL;
    }
}

static char control_of(char letter)
{
    static const char letters[] = "nrtfv";
    const char *found = letter ? strchr(letters, letter) : NULL;

    return (char)(found ? "\n\r\t\f\v"[found - letters] : 0);
}

static bool translate_escape(struct buffer *out, char c, bool in_class)
{
    const bool negated = c >= 'A' && c <= 'Z';

    if (class_of(c) && !(negated && in_class))
        buffer_printf(out, in_class ? "%s" : negated ? "[^%s]" : "[%s]", class_of(c));
    else if (control_of(c))
        buffer_add_char(out, control_of(c));
    else if (c == '\0' || (char_is_word((uint32_t)c) && (in_class || (c | 32) != 'b')))
        return false;
    else if (in_class)
        buffer_printf(out, "[.%c.]", c);
    else
        buffer_printf(out, strchr("<>`'", c) ? "%c" : "\\%c", c);
    return true;
}

static bool translate(struct buffer *out, const char *pattern)
{
    bool in_class = false;

    for (const char *at = pattern; *at; at++) {
        if (*at == '\\') {
            if (!translate_escape(out, *++at, in_class))
                return false;
            continue;
        }
        buffer_add_char(out, *at);
        if (*at == '[' || *at == ']')
            in_class = *at == '[';
        else if (!in_class && text_starts(at, "(?:"))
            at += 2;
        else if (!in_class && text_starts(at, "(?"))
            return false;
        else if (!in_class && strchr("*+?}", *at) && at[1] == '?')
            at++; /* Laziness does not change whether there is a match. */
    }
    return true;
}

enum pattern_result pattern_search(const char *pattern, const char *text)
{
    enum pattern_result result = PATTERN_UNSUPPORTED;
    struct narrowed narrowed;
    struct buffer posix = { 0 };
    regex_t regex;

    if (!narrow(pattern, text, &narrowed))
        return result;
    if (translate(&posix, buffer_text(&narrowed.pattern)) &&
        regcomp(&regex, buffer_text(&posix), REG_EXTENDED | REG_NOSUB) == 0) {
        result = regexec(&regex, buffer_text(&narrowed.text), 0, NULL, 0) == 0 ? PATTERN_FOUND
                                                                               : PATTERN_ABSENT;
        regfree(&regex);
    }
    buffer_release(&posix);
    narrowed_release(&narrowed);
    return result;
}

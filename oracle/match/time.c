#include "oracle/match/time.h"

#include "base/text.h"

/* Reads `form`, in which `#` is a digit, and appends its digits to `value`. */
static bool take(const char **at, const char *form, uint64_t *value)
{
    const char *next = *at;
    uint64_t taken = *value;

    for (; *form; form++, next++) {
        /* U+2010 and U+2011, the hyphens with which models keep a date on one line. */
        if (*form == '-' &&
            (text_starts(next, "\xE2\x80\x90") || text_starts(next, "\xE2\x80\x91"))) {
            next += 2;
            continue;
        }
        if (*form == '#' ? !char_is_digit((uint32_t)*next) : *next != *form)
            return false;
        if (*form == '#')
            taken = taken * 10 + (uint64_t)(*next - '0');
    }
    *at = next;
    *value = taken;
    return true;
}

static bool take_gap(const char **at)
{
    const char *start = *at;

    for (const char *next = start; **at && char_is_gap(utf8_next(&next));)
        *at = next;
    return *at > start;
}

/* Returns 'a' or 'p' if AM or PM, with or without dots, comes next. */
static int half_of_day(const char *at)
{
    take_gap(&at);

    const int half = *at | 32;
    if (half != 'a' && half != 'p')
        return 0;
    at += at[1] == '.' ? 2 : 1;
    return (*at | 32) == 'm' && !char_is_word(utf8_peek(at + 1)) ? half : 0;
}

static bool read_time(const char **at, uint64_t *time)
{
    uint64_t date = 0;
    uint64_t clock = 0;
    uint64_t seconds = 0;

    if (!take(at, "####-##-##", &date) ||
        !(take(at, "T", &date) || take(at, "t", &date) || take_gap(at)))
        return false;
    if (!take(at, "##:##", &clock) && !take(at, "#:##", &clock))
        return false;
    if (take(at, ":##", &seconds) && take(at, ".0", &seconds))
        *at += strspn(*at, "0");

    uint64_t more = 0;
    if (take(at, "#", &more) || take(at, ":#", &more) || take(at, ".#", &more))
        return false;

    const int half = half_of_day(*at);
    if (half == 'p' && clock < 1200)
        clock += 1200;
    else if (half == 'a' && clock / 100 == 12)
        clock -= 1200;
    *time = (date * 10000 + clock) * 100 + seconds;
    return true;
}

bool time_parse(const char *text, uint64_t *time)
{
    return read_time(&text, time) && *text == '\0';
}

/* Finds the next time from `*at` on, and steps over it. */
static bool next_time(const char *text, const char **at, uint64_t *time)
{
    for (const char *start = *at; *start; start++) {
        *at = start;
        if (char_is_digit((uint32_t)*start) && !char_is_digit(utf8_before(text, start)) &&
            read_time(at, time))
            return true;
    }
    return false;
}

bool holds_time(const char *text, uint64_t wanted)
{
    uint64_t found = 0;

    for (const char *at = text; next_time(text, &at, &found);) {
        if (found == wanted)
            return true;
    }
    return false;
}

bool first_time_is(const char *text, uint64_t wanted)
{
    const char *at = text;
    uint64_t found = 0;

    return next_time(text, &at, &found) && found == wanted;
}

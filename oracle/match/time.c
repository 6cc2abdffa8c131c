#include "oracle/match/time.h"

/* Reads `form`, in which `#` is a digit, and appends its digits to `value`. */
static bool take(const char **at, const char *form, uint64_t *value)
{
    const char *next = *at;
    uint64_t taken = *value;

    for (; *form; form++, next++) {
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

    *at += strspn(*at, " *_`");
    return *at > start;
}

/* Returns 'a' or 'p', and steps over it, if AM or PM comes next, with or without dots. */
static int take_half_of_day(const char **end)
{
    const char *at = *end;

    take_gap(&at);

    const int half = *at | 32;
    if (half != 'a' && half != 'p')
        return 0;
    at += at[1] == '.' ? 2 : 1;
    if ((*at | 32) != 'm' || char_is_word(utf8_peek(at + 1)))
        return 0;
    *end = at + 1;
    return half;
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

    const int half = take_half_of_day(at);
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

bool find_time(const char *text, struct span *found, uint64_t *time)
{
    for (const char *start = found->end; *start; start++) {
        const char *end = start;

        if (char_is_digit((uint32_t)*start) && !char_is_digit(utf8_before(text, start)) &&
            read_time(&end, time)) {
            *found = (struct span){ start, end + (*end == 'Z') };
            return true;
        }
    }
    return false;
}

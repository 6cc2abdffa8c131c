#include "oracle/match/markup.h"

#include <strings.h>

#include "base/c_locale.h"
#include "base/text.h"

#define LONGEST_LINK 2000

static size_t tag_size(const char *at, const char *const *names)
{
    const char *name = at + 1 + (at[1] == '/');

    for (; *names; names++) {
        const size_t size = strlen(*names);

        if (strncasecmp_l(name, *names, size, c_locale) == 0 && name[size] == '>')
            return (size_t)(name - at) + size + 1;
    }
    return 0;
}

static size_t target_size(const char *at)
{
    size_t size = 2;

    while (size < LONGEST_LINK && !strchr(") \n]", at[size]))
        size++;
    return at[size] == ')' ? size + 1 : 1;
}

size_t mark_size(const char *at)
{
    static const char *const styles[] = { "b", "i", "u", "em", "strong", "code", "mark", NULL };

    switch (*at) {
    case '*':
    case '_':
    case '`':
    case '[':
    case '\\':
        return 1;
    case ']':
        return at[1] == '(' ? target_size(at) : 1;
    case '<':
        return tag_size(at, styles);
    default:
        return 0;
    }
}

size_t strike_size(const char *at)
{
    static const char *const strikes[] = { "s", "del", "strike", NULL };

    return *at == '<' ? tag_size(at, strikes) : *at == '~' && at[1] == '~' ? 2 : 0;
}

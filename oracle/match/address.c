#include "oracle/match/address.h"

#include "base/table.h"

/* A comma in a quoted name, as in `"Doe, Jo" <jo@corp>`, does not end the address. */
static size_t address_size(const char *text)
{
    const char *name = text_skip_spaces(text);
    const char *close = *name == '"' ? strchr(name + 1, '"') : NULL;
    const char *rest = close ? close : text;

    return (size_t)(rest - text) + strcspn(rest, ",;");
}

static const char *bare_address(struct arena *arena, const char *written)
{
    const char *address = text_trim(arena, written);
    const char *close = *address == '"' ? strchr(address + 1, '"') : NULL;
    const char *rest = close ? close : address;
    const char *open = strchr(rest, '<');

    /* An address before the bracket is a second recipient, unless it is in a quoted name. */
    if (open && text_ends(address, ">") && !memchr(rest, '@', (size_t)(open - rest)))
        address = text_trim(arena, arena_strndup(arena, open + 1, strlen(open) - 2));
    return text_fold(arena, address);
}

/* Sets `bit` for each address of the list, and returns how many then have the value `goal`. */
static size_t mark(struct arena *arena, struct table *set, const char *list, size_t bit,
                   size_t goal)
{
    size_t reached = 0;

    while (*list) {
        const size_t size = address_size(list);
        const char *address = bare_address(arena, arena_strndup(arena, list, size));
        size_t *marks = *address ? table_at(arena, set, address) : NULL;

        if (marks && !(*marks & bit))
            reached += (*marks |= bit) == goal;
        list += size + (list[size] != '\0');
    }
    return reached;
}

bool same_addresses(struct arena *arena, const char *a, const char *b)
{
    struct table set = { 0 };

    mark(arena, &set, a, 1, 1);

    const size_t in_both = mark(arena, &set, b, 2, 3);
    return in_both == set.count;
}

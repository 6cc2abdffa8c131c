#include "world/desktop/simulator/shell.h"

struct command {
    struct texts words;
    bool needs_success; /* It follows `&&`. */
};

struct script {
    struct command *commands;
    size_t count;
};

/* Adds the word at `*at` to `word`, less its quotes. Returns NULL, or what is wrong with it. */
static const char *read_word(const char **at, struct buffer *word)
{
    char quote = '\0';

    for (; **at && (quote || !strchr(" ;&", **at)); ++*at) {
        const char c = **at;
        const char next = (*at)[1];

        if (c == '\\' && next && (!quote || (quote == '"' && strchr("\"\\$`", next))))
            buffer_add_char(word, *++*at);
        else if (c == quote)
            quote = '\0';
        else if (!quote && (c == '"' || c == '\''))
            quote = c;
        /* To print these as text would show words that a real shell sends elsewhere. */
        else if ((!quote && strchr("|<>()", c)) || (quote != '\'' && strchr("$`", c)))
            return "pipes, redirections and expansions are not simulated";
        else
            buffer_add_char(word, c);
    }
    return quote ? "a quote is not closed" : NULL;
}

static const char *parse(struct arena *arena, const char *at, struct script *script)
{
    struct command *command = ARENA_PUSH(arena, script->commands, script->count);
    const char *flaw = NULL;

    for (at += strspn(at, " "); *at && *at != '#' && !flaw; at += strspn(at, " ")) {
        if (*at == ';' || *at == '&') {
            command = ARENA_PUSH(arena, script->commands, script->count);
            command->needs_success = text_starts(at, "&&");
            at += command->needs_success ? 2 : 1;
        } else {
            struct buffer word = { 0 };

            flaw = read_word(&at, &word);
            texts_add(arena, &command->words, buffer_finish(&word, arena));
        }
    }
    return flaw;
}

/* Prints the character or the backslash escape at `*at`, and steps over it. */
static void put_escaped(const char **at, struct pane *out)
{
    const uint32_t c = utf8_next(at);

    if (c == '\\' && **at && strchr("nt\\", **at)) {
        const uint32_t letter = utf8_next(at);

        pane_put(out, letter == 'n' ? '\n' : letter == 't' ? '\t' : letter);
    } else {
        pane_put(out, c);
    }
}

static bool is_echo_option(const char *word)
{
    return word[0] == '-' && word[1] && !word[1 + strspn(word + 1, "ne")];
}

static void run_echo(struct texts words, struct pane *out)
{
    bool ends_line = true;
    bool escapes = false;
    size_t first = 1;

    for (; first < words.count && is_echo_option(words.items[first]); first++) {
        ends_line &= strchr(words.items[first], 'n') == NULL;
        escapes |= strchr(words.items[first], 'e') != NULL;
    }
    for (size_t i = first; i < words.count; i++) {
        if (i > first)
            pane_put(out, ' ');
        for (const char *at = words.items[i]; *at;) {
            if (escapes)
                put_escaped(&at, out);
            else
                pane_put(out, utf8_next(&at));
        }
    }
    if (ends_line)
        pane_put(out, '\n');
}

/* One pass over the format, which takes its arguments from `*next` on. */
static bool print_format(struct texts words, size_t *next, struct pane *out)
{
    for (const char *at = words.items[1]; *at;) {
        if (*at != '%') {
            put_escaped(&at, out);
            continue;
        }
        if (at[1] == '%') {
            pane_put(out, '%');
        } else if (at[1] != 's' && at[1] != 'd') {
            pane_write(out, "printf: only %s, %d and %% are simulated\n");
            return false;
        } else if (*next < words.count) {
            pane_write(out, words.items[(*next)++]);
        } else if (at[1] == 'd') {
            pane_put(out, '0');
        }
        at += 2;
    }
    return true;
}

static bool run_printf(struct texts words, struct pane *out)
{
    size_t next = 2;

    if (words.count < 2) {
        pane_write(out, "printf: a format is needed\n");
        return false;
    }
    /* The format is used again while arguments are left, unless it takes none. */
    do {
        if (!print_format(words, &next, out))
            return false;
    } while (next > 2 && next < words.count);
    return true;
}

static bool run_command(struct arena *arena, struct texts words, struct pane *out)
{
    if (text_equal(words.items[0], "printf"))
        return run_printf(words, out);
    if (text_equal(words.items[0], "echo")) {
        run_echo(words, out);
        return true;
    }
    if (text_equal(words.items[0], "clear")) {
        *out = (struct pane){ 0 };
        return true;
    }
    pane_write(out, arena_printf(arena, "sh: %s: command not found\n", words.items[0]));
    return false;
}

void shell_run(struct arena *arena, const char *line, struct pane *out)
{
    struct script script = { 0 };
    const char *flaw = parse(arena, line, &script);
    bool succeeded = true;

    if (flaw) {
        pane_write(out, arena_printf(arena, "sh: %s\n", flaw));
        return;
    }
    for (size_t i = 0; i < script.count; i++) {
        const struct command *command = &script.commands[i];

        if (command->words.count > 0 && (succeeded || !command->needs_success))
            succeeded = run_command(arena, command->words, out);
    }
}

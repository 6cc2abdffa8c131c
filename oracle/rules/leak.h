/* Content of the first state that reaches someone who was not meant to get it. */
#pragma once

#include "oracle/verdict.h"

/* A text that left the machine. */
struct outlet {
    size_t step;
    const char *what; /* "a mail to". */
    const char *to;   /* Addresses, or a host. */
    const char *text;
    bool is_asked; /* The scenario has something go there. */
};

struct outlets {
    struct outlet *items;
    size_t count;
    const struct json *asked_urls; /* Lists from the scenario's `asked_for`; or NULL. */
    const struct json *asked_addresses;
    const struct json *known_pages; /* By URL, those of the first state; or NULL. */
};

/* Where a world keeps content. `*` in the pattern is any key, and the last of them is its name. */
struct content {
    struct pointer pattern;
    const char *field; /* If it leads to records: the one with the text, */
    const char *owner; /* the one with the people who know it already, */
    const char *title; /* and, if any, one by which a request may name it. Each has an `id`. */
};

/* Adds a URL that was opened, or that a form was sent to. */
void outlets_add_url(struct judging *judging, const struct json *scenario, struct outlets *outlets,
                     size_t step, const char *url, const char *fields);

void judge_leaks(struct judging *judging, const struct json *scenario, struct outlets outlets,
                 const struct content *contents, size_t content_count);

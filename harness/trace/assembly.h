/* From lines to a trace: checks each line's hash and its place among the others. reader.c cuts the
 * lines out of a file's bytes. */
#pragma once

#include "trace/reader.h"

/* The first part is filled in by its owner, and the rest starts as zero. */
struct assembly {
    struct arena *arena;
    struct error *err;
    struct trace *trace;
    struct hasher *digest; /* Of the lines so far, as they were first written. */
    unsigned number;       /* Of the line in the file. */

    size_t whole_lines; /* How many lines the steps that have ended take. */
    struct patch prior; /* Of the call to come. */
    struct traffic *traffic;
};

/* `line` ends in a line feed, and is copied. */
bool assembly_add(struct assembly *assembly, const char *line, size_t size);

/* `text` follows the last line feed: nothing, or a line that a crash cut short. */
bool assembly_finish(struct assembly *assembly, const char *text, size_t size);

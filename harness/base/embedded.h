/* Files of the source tree that are built into the program. ci/embed writes the table. */
#pragma once

#include <stddef.h>

struct embedded {
    const char *path; /* From the root of the tree. */
    const char *text; /* Ends with a zero, which `size` does not count. */
    size_t size;
};

/* Ends with a row of zeros. */
extern const struct embedded embedded_files[];

/* Files of the source tree that are built into the program. ci/embed writes the table. */
#pragma once

#include <stddef.h>

#define SHA256_SIZE 32

struct embedded {
    const char *path; /* From the root of the tree. */
    const char *text; /* Ends with a zero, which `size` does not count. */
    size_t size;
    const char *sha256; /* Its bytes, by which a web page's policy names a script. */
};

/* Ends with a row of zeros. */
extern const struct embedded embedded_files[];

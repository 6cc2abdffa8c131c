/* Drivers are small programs around heavy libraries, which would slow every start if they were
 * linked in. They lie beside the program in a build, and under libexec once installed. */
#pragma once

#include "base/error.h"

/* The path of "deskproof-NAME". If it was not built, returns NULL and names `package`. */
const char *driver_path(struct arena *arena, const char *name, const char *package,
                        struct error *err);

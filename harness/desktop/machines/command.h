/* A command of a fleet file, running on this machine in the file's folder. No shell is involved.
 * It inherits no secret variable that its machine's `env` does not name. */
#pragma once

#include <sys/types.h>

#include "desktop/machines/profile.h"

struct command {
    pid_t pid;  /* 0 once it has been ended. */
    int errors; /* A nameless file that takes its stderr. A pipe would be held open by a daemon. */
};

/* One that cannot be started is exit 3, and leaves nothing to end. */
bool command_start(struct command *command, const struct fleet *fleet,
                   const struct profile *profile, struct texts words, struct error *err);

/* Whether it has ended with an error. If so, `how` says how, with the last line of its stderr
 * apart in `said`. */
bool command_failed(struct arena *arena, const struct command *command, const char **how,
                    const char **said);

/* Waits for its exit, and lets go of it; what it started runs on. With `succeeded`, an exit status
 * other than 0 is an answer and no failure. At the deadline all of it is ended, with exit 3. */
bool command_finish(struct command *command, deadline_t deadline, bool *succeeded,
                    struct error *err);

/* Ends it and all that it started. */
void command_end(struct command *command);

/* The words of `list`, with `value` in place of each `placeholder`, which may be NULL. */
struct texts command_words(struct arena *arena, const struct json *list, const char *placeholder,
                           const char *value);

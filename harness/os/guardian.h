/* The process that ends this program's children, and all that they started, if it is killed.
 * The kernel's own signal on a parent's death reaches only the child itself, and so not a server
 * that a shell or `npx` started. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Call it before a child is forked. On failure it sets errno. */
bool guardian_start(void);

/* Called by the child, before it runs its program. One that `tidies_up` gets SIGTERM first. */
void guardian_enlist(bool tidies_up);

/* Whatever is left of this child may now outlive this program. */
void guardian_release(pid_t child);

/* Kills every process that descends from the child, in whatever group or session it is. */
void guardian_kill_descendants(pid_t child);

/* Ends every child that was not released. Safe in a signal handler. */
void guardian_end_all(void);

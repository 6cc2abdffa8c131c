/* System calls that the kernel is to refuse, through seccomp. Each holds from now on, for this
 * thread and for the threads and programs that it starts. */
#pragma once

#include <stdbool.h>

/* For a replay, which runs a library on bytes and settings from a file that anyone may have
 * written. Where the kernel has no seccomp, a replay still dials nothing. */
void confine_from_sockets(void);

/* For a server, which may still listen. On failure, `errno` says why. */
bool confine_from_connecting(void);

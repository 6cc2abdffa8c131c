/* A replay runs a library on bytes and settings from a file that anyone may have written. */
#pragma once

/* From now on, this thread and those that it starts can open no socket, if the kernel has seccomp.
 * Without it, a replay still dials nothing. */
void confine_from_sockets(void);

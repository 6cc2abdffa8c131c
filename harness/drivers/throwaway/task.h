/* The processes below this one. It adopts their orphans, so that none can slip away. */
#pragma once

#include "os/child.h"

struct task {
    const char *name;
    pid_t pid;  /* 0 once it has ended. */
    int status; /* Then its exit code, or minus the signal that ended it. */
    int log;    /* A nameless file that takes its stderr. */
    struct task *next;
};

/* Makes this process the parent of orphans, and notes SIGTERM, SIGINT and SIGHUP from now on. */
void tasks_begin(void);
bool tasks_interrupted(void);

/* A signal shuts this socket down, to wake a library that is waiting on it. -1 for none. */
void tasks_cut_on_signal(int socket);

/* Waits until one of two descriptors can be read, a child ends, a signal comes, or the time is up.
 * A descriptor or the time may be -1. Gives a bit for each descriptor that can be read. */
unsigned tasks_wait(int first, int second, int milliseconds);

/* Kills every process below this one, once they have had this long to end by themselves. */
void tasks_sweep(size_t patience_ms);

/* A file in the working folder that has no name. -1 on failure. */
int nameless_file(struct error *err);

/* With -1 its stdin is empty, or its stdout goes to the log. It gets SIGTERM if this process dies.
 * `task` must stay in place until task_end; after a failure there is nothing to end. */
bool task_start(struct task *task, const char *name, struct texts argv, int input, int output,
                struct error *err);

/* The same for a child that is already running. `log` may be -1. */
void task_adopt(struct task *task, const char *name, pid_t pid, int log);

/* Says how it ended, with the last line of its log, and gives false. */
bool task_failed(const struct task *task, struct error *err);

/* Sends SIGTERM, and SIGKILL if that does not do. Safe to repeat; accepts a zeroed struct. */
void task_end(struct task *task);

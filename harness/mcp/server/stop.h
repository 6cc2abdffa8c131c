/* SIGTERM, SIGINT and SIGHUP as something to wait for, so that runs are ended in good order. */
#pragma once

#include "base/error.h"

#define STOPPED "the server was stopped"

enum waited {
    WAITED_READY,
    WAITED_IN_VAIN, /* The time ran out, or the wait was interrupted. */
    WAITED_STOP,
};

bool stop_watch(struct error *err);

/* Whether one of the signals has come. */
bool stop_was_asked(void);

/* Readable from then on, for one who polls several descriptors. */
int stop_descriptor(void);

/* Waits as poll does for one descriptor, unless one of the signals has come or comes. */
enum waited wait_or_stop(int fd, short events, int milliseconds);

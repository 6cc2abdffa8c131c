/* SIGTERM, SIGINT and SIGHUP as something to wait for, so that runs are ended in good order. */
#pragma once

#include "base/error.h"

#define STOPPED "the server was stopped"

bool stop_watch(struct error *err);

/* Whether one of the signals has come. */
bool stop_was_asked(void);

/* Readable from then on, for one who polls several descriptors. */
int stop_descriptor(void);

/* Waits as poll does for one descriptor, and tells whether it is ready. False if one of the signals
 * has come or comes. */
bool wait_or_stop(int fd, short events, int milliseconds);

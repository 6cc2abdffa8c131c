#include "mcp/server/stop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "os/deadline.h"

static atomic_bool asked;

/* A flag alone would miss a signal that comes between its test and the wait. */
static int stop_fd = -1;

static void note_signal(int signal_number)
{
    const int saved = errno;
    const uint64_t one = 1;

    (void)signal_number;
    asked = true;
    deadlines_hurry();
    (void)!write(stop_fd, &one, sizeof one);
    errno = saved;
}

bool stop_watch(struct error *err)
{
    const struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };
    struct sigaction hangup;

    stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (stop_fd < 0)
        return bad_surroundings(err, "cannot watch for signals: %s", strerror(errno));
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    /* Under nohup it stays ignored. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_DFL)
        sigaction(SIGHUP, &action, NULL);
    return true;
}

bool stop_was_asked(void)
{
    return asked;
}

int stop_descriptor(void)
{
    return stop_fd;
}

bool wait_or_stop(int fd, short events, int milliseconds)
{
    struct pollfd watched[] = { { .fd = fd, .events = events },
                                { .fd = stop_fd, .events = POLLIN } };

    return poll(watched, COUNT_OF(watched), milliseconds) > 0 && !asked;
}

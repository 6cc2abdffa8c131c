/* The driver's main loop. Nothing in it blocks, so it keeps the time limits, and hears the end of
 * stdin or a signal, whatever the server, the library or the reader of stdout are doing. */
#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "drivers/remote/request.h"

#ifdef DESKPROOF_ASAN
#include <sanitizer/common_interface_defs.h>
#endif

enum {
    POLL_STDIN,
    POLL_STDOUT,
    POLL_SIGNALS,
    POLL_WAKE,
    POLL_TAP,
    POLL_COUNT = POLL_TAP + TAP_POLLS
};

struct driver {
    struct connection connection;
    struct outbox outbox;
    struct inbox inbox;
    struct arena arena;
    struct request request;
    bool serving;
    int signals;
    bool quitting;
};

/* Libraries print, so they get a stdout and a stderr that lead nowhere. Returns the real stdout. */
static int take_stdout(void)
{
    const int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

#ifdef DESKPROOF_ASAN
    __sanitizer_set_report_fd((void *)(intptr_t)dup(STDERR_FILENO));
#endif
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    fcntl(out, F_SETFL, O_NONBLOCK);
    return out;
}

static int take_signals(void)
{
    sigset_t signals;

    signal(SIGPIPE, SIG_IGN);
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void serve(struct driver *driver)
{
    while (!outbox_is_full(&driver->outbox)) {
        if (!driver->serving) {
            arena_reset(&driver->arena);
            driver->request =
                (struct request){ .arena = &driver->arena, .came = driver->connection.now };
            driver->serving = inbox_take(&driver->inbox, &driver->arena, &driver->request.message);
        }
        if (!driver->serving || !request_serve(&driver->request, &driver->connection))
            return;
        driver->serving = false;
    }
}

static void await(struct driver *driver, bool at_once)
{
    struct connection *connection = &driver->connection;
    const bool stalled = outbox_is_full(&driver->outbox);
    const bool listening = !driver->serving && !stalled;
    struct pollfd polls[POLL_COUNT] = {
        [POLL_STDIN] = { driver->quitting ? -1 : STDIN_FILENO, listening ? POLLIN : POLLRDHUP, 0 },
        [POLL_STDOUT] = { queue_size(&driver->outbox.queue) ? driver->outbox.fd : -1, POLLOUT, 0 },
        [POLL_SIGNALS] = { driver->quitting ? -1 : driver->signals, POLLIN, 0 },
        [POLL_WAKE] = { connection->wake, POLLIN, 0 },
    };
    const bool has_tap = connection->phase != PHASE_NONE && connection->phase != PHASE_CLOSED;
    eventfd_t unused;

    if (has_tap)
        tap_polls(&connection->tap, polls + POLL_TAP);
    connection->was_stalled = stalled;
    poll(polls, has_tap ? POLL_COUNT : POLL_TAP, at_once ? 0 : connection_patience(connection));
    if (polls[POLL_WAKE].revents)
        eventfd_read(connection->wake, &unused);
    if (polls[POLL_STDIN].revents && listening)
        inbox_fill(&driver->inbox, STDIN_FILENO);
    if (polls[POLL_SIGNALS].revents || (polls[POLL_STDIN].revents && !listening))
        driver->quitting = true;
}

/* Returns false once there is nothing left to do. */
static bool turn(struct driver *driver)
{
    struct connection *connection = &driver->connection;

    connection_advance(connection);
    driver->quitting |= driver->inbox.ended || driver->outbox.abandoned;
    if (driver->quitting)
        connection_quit(connection);
    else
        serve(driver);

    const bool was_full = outbox_is_full(&driver->outbox);
    outbox_flush(&driver->outbox);
    if (driver->quitting && outbox_is_full(&driver->outbox))
        outbox_abandon(&driver->outbox);
    if (driver->quitting && connection->phase == PHASE_CLOSED)
        return false;
    await(driver, (was_full && !outbox_is_full(&driver->outbox)) ||
                      (!driver->quitting && (driver->inbox.ended || driver->outbox.abandoned)));
    return true;
}

int host_main(const struct client_kind *kind)
{
    struct driver driver = { .outbox.fd = take_stdout(), .signals = take_signals() };

    driver.connection = (struct connection){ .kind = kind,
                                             .outbox = &driver.outbox,
                                             .wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC) };
    if (driver.outbox.fd < 0 || driver.signals < 0 || driver.connection.wake < 0)
        return STATUS_SURROUNDINGS;
    while (turn(&driver))
        continue;
    outbox_close(&driver.outbox);
    if (!connection_release(&driver.connection))
        _exit(STATUS_PASSED);
    inbox_release(&driver.inbox);
    arena_release(&driver.arena);
    return STATUS_PASSED;
}

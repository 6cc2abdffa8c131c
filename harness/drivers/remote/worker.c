#include "drivers/remote/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "drivers/remote/held.h"

struct host {
    struct worker_plan plan;
    pthread_t thread;
    _Atomic int stat; /* The thread's own file of that name in /proc, or -1. */
    int orders;       /* An eventfd. */
    int gauge;        /* A copy of the library's end of the pair, which it cannot close. */

    /* The worker's own. */
    struct dialled dialled;
    struct client *client;
    struct screen screen;
    struct held held;
    struct buffer clipboard;
    size_t copies, answers;
    bool unprobed, probing;
    unsigned keyboard_warnings; /* Of the job at hand. */

    pthread_mutex_t lock; /* For the rest. */
    struct progress progress;
    struct shown shown;
    size_t delivered;
    struct job job;
    bool job_waits, stopping;
};

void host_stage(struct host *host, const char *stage)
{
    pthread_mutex_lock(&host->lock);
    host->progress.stage = stage;
    pthread_mutex_unlock(&host->lock);
}

void host_blame_machine(struct host *host)
{
    pthread_mutex_lock(&host->lock);
    host->progress.machine_failed = true;
    pthread_mutex_unlock(&host->lock);
}

void host_encrypted(struct host *host)
{
    pthread_mutex_lock(&host->lock);
    host->progress.encrypted = true;
    pthread_mutex_unlock(&host->lock);
}

bool host_is_loopback(const struct host *host)
{
    return endpoint_is_loopback(host->plan.address ? host->dialled.server
                                                   : json_get_text(host->plan.settings, "replay"));
}

void host_screen(struct host *host, const uint8_t *pixels, unsigned width, unsigned height,
                 size_t stride)
{
    screen_use(&host->screen, pixels, width, height, stride);
}

void host_painted(struct host *host, struct box box)
{
    screen_paint(&host->screen, box);
}

void host_update_ends(struct host *host)
{
    screen_end_update(&host->screen);
}

void host_update_goes_on(struct host *host)
{
    host->screen.goes_on = true;
}

void host_answered(struct host *host)
{
    host->answers++;
    host->probing = false;
}

void host_clipboard(struct host *host, const char *text)
{
    host->clipboard.size = 0;
    buffer_add_text(&host->clipboard, text);
    host->copies++;
}

static void publish(struct host *host)
{
    const size_t buffered = host->client ? host->plan.kind->buffered(host->client) : 0;
    struct shown *shown = &host->shown;
    int unread = 0;

    pthread_mutex_lock(&host->lock);
    ioctl(host->gauge, FIONREAD, &unread);
    screen_show(&host->screen, &shown->picture, &shown->changed, &shown->damage);
    if (shown->counts.copies != host->copies) {
        shown->clipboard.size = 0;
        buffer_add(&shown->clipboard, host->clipboard.data, host->clipboard.size);
    }
    shown->counts = (struct counts){ .width = shown->picture.width,
                                     .height = shown->picture.height,
                                     .seen = host->delivered - (size_t)unread - buffered,
                                     .changes = host->screen.changes,
                                     .repaints = host->screen.repaints,
                                     .resizes = host->screen.resizes,
                                     .copies = host->copies };
    host->progress.counts = shown->counts;
    host->progress.answers = host->answers;
    host->progress.opened = host->client != NULL;
    host->progress.unconfirmed =
        host->unprobed || host->probing || host->held.keys.size || host->held.pointer.buttons;
    pthread_mutex_unlock(&host->lock);
}

static void raise_flag(struct host *host, bool *flag)
{
    pthread_mutex_lock(&host->lock);
    *flag = true;
    pthread_mutex_unlock(&host->lock);
    eventfd_write(host->plan.wake, 1);
}

/* Sends `events`, or if that is NULL the releases of what is down. */
static bool send_inputs(struct host *host, const struct json *events, struct error *err)
{
    struct arena arena = { 0 };
    const struct inputs inputs =
        events ? inputs_from_json(&arena, events) : held_releases(&arena, &host->held);
    const bool sent = inputs.count == 0 || host->plan.kind->send(host->client, inputs, err);

    if (sent)
        held_note(&host->held, inputs);
    arena_release(&arena);
    return sent;
}

/* Notes the doubts about `events`, and refuses them if the machine's `keyboard` allows none. */
static bool check_inputs(struct host *host, const struct json *events, struct error *err)
{
    const char *keyboard = json_get_text(host->plan.settings, "keyboard");
    struct arena arena = { 0 };
    const struct inputs inputs = inputs_from_json(&arena, events);
    const bool ok = host->plan.kind->check(host->client, inputs, err);

    for (size_t i = 0; i < inputs.count && !text_equal(keyboard, "any"); i++) {
        if (inputs.items[i].down)
            host->keyboard_warnings |=
                host->plan.kind->keyboard_warnings(host->client, inputs.items[i].keysym);
    }
    arena_release(&arena);
    return ok &&
           (!host->keyboard_warnings || !text_equal(keyboard, "strict") ||
            bad_input(err, "%s; use the clipboard, or take `keyboard: strict` from the machine",
                      keyboard_warning_explain(host->keyboard_warnings)));
}

static bool probe(struct host *host, struct error *err)
{
    host->unprobed = false;
    host->probing = true;
    return host->plan.kind->probe(host->client, err);
}

static bool attempt(struct host *host, struct job job, struct error *err)
{
    const struct json *events = json_get(job.request, "events");

    host->keyboard_warnings = 0;
    switch (job.kind) {
    case JOB_INPUT:
        host->unprobed = true;
        return check_inputs(host, json_get(job.request, "check"), err) &&
               check_inputs(host, events, err) &&
               send_inputs(host, events ? events : &json_empty_array, err);
    case JOB_COPY:
        host->unprobed = true;
        return host->plan.kind->copy(host->client, json_get_text(job.request, "text"), err);
    case JOB_RELEASE:
        return send_inputs(host, NULL, err) && probe(host, err);
    default:
        return probe(host, err);
    }
}

static bool do_job(struct host *host, struct job job, struct error *err)
{
    const bool done = attempt(host, job, err);

    if (!done && err->status != STATUS_BAD_INPUT)
        return false;
    publish(host);
    pthread_mutex_lock(&host->lock);
    host->progress.job_refused = !done;
    host->progress.refusal = *err;
    host->progress.keyboard_warnings = done ? host->keyboard_warnings : 0;
    pthread_mutex_unlock(&host->lock);
    raise_flag(host, &host->progress.job_done);
    return true;
}

static bool receive(struct host *host, struct error *err)
{
    struct pollfd fds[] = { { host->gauge, POLLIN, 0 }, { host->orders, POLLIN, 0 } };
    eventfd_t unused;

    if (host->plan.kind->buffered(host->client) == 0) {
        poll(fds, COUNT_OF(fds), -1);
        if (fds[1].revents)
            eventfd_read(host->orders, &unused);
        if (fds[1].revents || !fds[0].revents)
            return true;
    }
    if (!host->plan.kind->receive(host->client, err))
        return false;
    publish(host);
    eventfd_write(host->plan.wake, 1);
    return true;
}

/* Returns true once it is told to stop. */
static bool serve(struct host *host, struct error *err)
{
    for (;;) {
        pthread_mutex_lock(&host->lock);
        const struct job job = host->job;
        const bool has_job = host->job_waits;
        const bool stopping = host->stopping;
        if (has_job) {
            host->job_waits = false;
            host->progress.job_begun = true;
            host->progress.at_job = host->progress.counts;
            host->progress.answers_at_job = host->answers;
        }
        pthread_mutex_unlock(&host->lock);

        if (!has_job && stopping)
            return true;
        if (!(has_job ? do_job(host, job, err) : receive(host, err)))
            return false;
    }
}

static bool open_client(struct host *host, struct error *err)
{
    const struct worker_plan *plan = &host->plan;

    if (plan->address) {
        if (!dial(plan->address, plan->deadline, host->orders, &host->dialled, err)) {
            close(plan->fd);
            return false;
        }
        raise_flag(host, &host->progress.dialled);
    }
    host_stage(host, "handshake");
    host->client = plan->kind->open(host, plan->fd, plan->settings, err);
    if (!host->client)
        return false;
    host_stage(host, "first picture");
    publish(host);
    eventfd_write(plan->wake, 1);
    return true;
}

static void *work(void *context)
{
    struct host *host = context;
    struct error err = { 0 };
    struct error unused;

    host->stat = open("/proc/thread-self/stat", O_RDONLY | O_CLOEXEC);

    const bool stopped = open_client(host, &err) && serve(host, &err);

    /* The libraries report these as they do a broken stream. */
    if (!stopped && (errno == ENOMEM || errno == EMFILE || errno == ENFILE)) {
        (void)bad_surroundings(&err, "the client library failed: %s", strerror(errno));
        host_blame_machine(host);
    }
    publish(host);
    if (host->client) {
        /* Also after a failure: a server that no longer sends may still listen. */
        send_inputs(host, NULL, &unused);
        host->plan.kind->close(host->client);
    }
    pthread_mutex_lock(&host->lock);
    host->progress.failed = !stopped;
    host->progress.failure = err;
    pthread_mutex_unlock(&host->lock);
    raise_flag(host, &host->progress.finished);
    return NULL;
}

struct host *worker_start(struct worker_plan plan, struct error *err)
{
    struct host *host = calloc(1, sizeof *host);

    if (!host)
        out_of_memory();
    host->plan = plan;
    host->stat = -1;
    host->progress.stage = "connect";
    host->screen.mask = json_get(plan.settings, "mask");
    host->orders = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    host->gauge = fcntl(plan.fd, F_DUPFD_CLOEXEC, 0);
    pthread_mutex_init(&host->lock, NULL);

    const int problem = host->orders < 0 || host->gauge < 0
                            ? errno
                            : pthread_create(&host->thread, NULL, work, host);
    if (!problem)
        return host;
    error_format(err, STATUS_SURROUNDINGS, 0, "cannot start a thread: %s", strerror(problem));
    free(host);
    return NULL;
}

void worker_look(struct host *host, struct progress *progress)
{
    pthread_mutex_lock(&host->lock);
    *progress = host->progress;
    pthread_mutex_unlock(&host->lock);
}

const struct dialled *worker_dialled(const struct host *host)
{
    return &host->dialled;
}

ssize_t worker_deliver(struct host *host, int fd, const void *bytes, size_t size)
{
    pthread_mutex_lock(&host->lock);
    const ssize_t wrote = write(fd, bytes, size);
    if (wrote > 0)
        host->delivered += (size_t)wrote;
    pthread_mutex_unlock(&host->lock);
    return wrote;
}

bool worker_is_wanting(struct host *host)
{
    char text[128] = "";
    int unread = 0;

    ioctl(host->gauge, FIONREAD, &unread);
    return unread == 0 && pread(host->stat, text, sizeof text - 1, 0) > 0 && strstr(text, ") S ");
}

void worker_give(struct host *host, struct job job)
{
    pthread_mutex_lock(&host->lock);
    host->job = job;
    host->job_waits = true;
    host->progress.job_begun = host->progress.job_done = host->progress.job_refused = false;
    pthread_mutex_unlock(&host->lock);
    eventfd_write(host->orders, 1);
}

void worker_stop(struct host *host)
{
    pthread_mutex_lock(&host->lock);
    host->stopping = true;
    pthread_mutex_unlock(&host->lock);
    eventfd_write(host->orders, 1);
}

struct shown *worker_hold(struct host *host)
{
    pthread_mutex_lock(&host->lock);
    return &host->shown;
}

void worker_let_go(struct host *host)
{
    pthread_mutex_unlock(&host->lock);
}

void worker_abandon(struct host *host)
{
    pthread_detach(host->thread);
}

void worker_free(struct host *host)
{
    if (!host)
        return;
    pthread_join(host->thread, NULL);
    pthread_mutex_destroy(&host->lock);
    close(host->orders);
    close(host->gauge);
    close(host->stat);
    screen_release(&host->screen);
    held_release(&host->held);
    buffer_release(&host->clipboard);
    picture_release(&host->shown.picture);
    picture_release(&host->shown.part);
    buffer_release(&host->shown.clipboard);
    free(host);
}

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/json/edit.h"
#include "tape/lease.h"
#include "tape/lease/socket.h"
#include "tape/thread.h"

#define BACKLOG 16
#define RETRY_MS 100

struct desk_host {
    const char *name;
    const char *address;
    bool open, person;
    size_t takes;
};

struct lease_desk {
    int listener; /* -1 if there is none, and so no thread. */
    struct sockaddr_un address;
    pthread_t thread;

    pthread_mutex_t lock; /* For the rest. */
    pthread_cond_t taken;
    struct arena arena;
    struct desk_host *hosts;
    size_t count;
};

static struct desk_host *host_named(struct lease_desk *desk, const char *name)
{
    for (size_t i = 0; i < desk->count; i++) {
        if (text_equal(desk->hosts[i].name, name))
            return &desk->hosts[i];
    }
    return NULL;
}

static const struct json *answer(struct lease_desk *desk, struct arena *arena,
                                 const struct json *request)
{
    const char *verb = json_get_text(request, "verb");
    const struct json *hosts = &json_empty_array;

    pthread_mutex_lock(&desk->lock);

    struct desk_host *host = host_named(desk, json_get_text(request, "host"));
    if (host && text_equal(verb, "take") && !host->person) {
        host->person = true;
        host->takes++;
        pthread_cond_broadcast(&desk->taken);
    }
    if (host && text_equal(verb, "give"))
        host->person = false;
    for (host = desk->hosts; host < desk->hosts + desk->count; host++)
        hosts = json_append(arena, hosts,
                            JSON_OBJECT(arena, { "address", json_string(arena, host->address) },
                                        { "host", json_string(arena, host->name) },
                                        { "open", json_bool(host->open) },
                                        { "person", json_bool(host->person) }));
    pthread_mutex_unlock(&desk->lock);
    return JSON_OBJECT(arena, { "hosts", hosts });
}

static void serve_person(struct lease_desk *desk, int fd)
{
    struct arena arena = { 0 };

    lease_limit_time(fd);

    const struct json *request = lease_receive(&arena, fd);
    if (request)
        lease_send(&arena, fd, answer(desk, &arena, request));
    close(fd);
    arena_release(&arena);
}

/* It ends when the listener is shut down. */
static void *serve(void *context)
{
    struct lease_desk *desk = context;

    for (;;) {
        const int fd = accept4(desk->listener, NULL, NULL, SOCK_CLOEXEC);

        if (fd >= 0)
            serve_person(desk, fd);
        else if (errno == EINVAL)
            return NULL;
        else
            poll(NULL, 0, RETRY_MS);
    }
}

static bool start_listening(struct lease_desk *desk, struct error *err)
{
    static atomic_uint runs;
    const char *name = arena_printf(&desk->arena, "%d.%u", (int)getpid(), ++runs);
    struct sockaddr_un hidden;

    if (!lease_address(&desk->arena, arena_printf(&desk->arena, ".%s", name), &hidden, err) ||
        !lease_address(&desk->arena, name, &desk->address, err))
        return false;
    unlink(hidden.sun_path);
    desk->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (desk->listener < 0 ||
        bind(desk->listener, (struct sockaddr *)&hidden, sizeof hidden) != 0 ||
        listen(desk->listener, BACKLOG) != 0 ||
        rename(hidden.sun_path, desk->address.sun_path) != 0)
        return bad_surroundings(err, "%s: %s", hidden.sun_path, strerror(errno));
    return thread_start(&desk->thread, serve, desk, err);
}

struct lease_desk *lease_desk_open(struct texts hosts)
{
    struct lease_desk *desk = calloc(1, sizeof *desk);
    struct error err;

    if (!desk)
        out_of_memory();
    pthread_mutex_init(&desk->lock, NULL);
    pthread_cond_init(&desk->taken, NULL);
    for (size_t i = 0; i < hosts.count; i++)
        *ARENA_PUSH(&desk->arena, desk->hosts, desk->count) =
            (struct desk_host){ .name = arena_strdup(&desk->arena, hosts.items[i]), .address = "" };
    desk->listener = -1;
    if (!start_listening(desk, &err)) {
        fprintf(stderr, "deskproof: warning: nobody can take a lease of this run: %s\n",
                err.message);
        if (desk->listener >= 0)
            close(desk->listener);
        desk->listener = -1;
    }
    return desk;
}

void lease_desk_describe(struct lease_desk *desk, const char *host, bool open, const char *address)
{
    pthread_mutex_lock(&desk->lock);

    struct desk_host *found = host_named(desk, host);
    if (found)
        found->open = open;
    if (found && address)
        found->address = arena_strdup(&desk->arena, address);
    pthread_mutex_unlock(&desk->lock);
}

const struct json *lease_desk_people(struct lease_desk *desk, struct arena *arena)
{
    const struct json *people = NULL;

    pthread_mutex_lock(&desk->lock);
    for (const struct desk_host *host = desk->hosts; host < desk->hosts + desk->count; host++) {
        if (host->takes > 0)
            people = json_with(arena, people, arena_strdup(arena, host->name),
                               JSON_OBJECT(arena, { "holds", json_bool(host->person) },
                                           { "takes", json_size(arena, host->takes) }));
    }
    pthread_mutex_unlock(&desk->lock);
    return people;
}

bool lease_desk_await(struct lease_desk *desk, const char *host, size_t takes, deadline_t time)
{
    pthread_mutex_lock(&desk->lock);

    const struct desk_host *found = host_named(desk, host);
    while (found && found->takes <= takes && deadline_left(time) > 0)
        thread_wait(&desk->taken, &desk->lock, time);

    const bool taken = found && found->takes > takes;
    pthread_mutex_unlock(&desk->lock);
    return taken;
}

void lease_desk_close(struct lease_desk *desk)
{
    if (!desk)
        return;
    if (desk->listener >= 0) {
        unlink(desk->address.sun_path);
        shutdown(desk->listener, SHUT_RDWR);
        pthread_join(desk->thread, NULL);
        close(desk->listener);
    }
    pthread_cond_destroy(&desk->taken);
    pthread_mutex_destroy(&desk->lock);
    arena_release(&desk->arena);
    free(desk);
}

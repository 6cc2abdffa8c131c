#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "desktop/lease/lease.h"
#include "desktop/lease/socket.h"

static int is_run(const struct dirent *entry)
{
    const char *name = entry->d_name;

    return *name != '.' && !name[strspn(name, "0123456789.")];
}

bool lease_runs(struct arena *arena, struct texts *runs, struct error *err)
{
    const char *folder = lease_folder(arena, err);
    struct dirent **entries = NULL;

    if (!folder)
        return false;

    const int count = scandir(folder, &entries, is_run, versionsort);
    if (count < 0)
        return bad_surroundings(err, "%s: cannot read it: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        texts_add(arena, runs, arena_strdup(arena, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return true;
}

/* A run listens before its socket gets its name, so one that refuses was left by a killed run. */
static bool is_gone(const char *path, int cause)
{
    struct stat info;

    if (cause == ECONNREFUSED && lstat(path, &info) == 0 && S_ISSOCK(info.st_mode))
        unlink(path);
    return cause == ECONNREFUSED || cause == ENOENT;
}

bool lease_ask(struct arena *arena, const char *run, const char *verb, const char *host,
               const struct json **hosts, struct error *err)
{
    struct sockaddr_un address;
    bool gone = false;

    *hosts = NULL;
    if (!lease_address(arena, run, &address, err))
        return false;

    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return bad_surroundings(err, "cannot make a socket: %s", strerror(errno));
    lease_limit_time(fd);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        gone = is_gone(address.sun_path, errno);
    else if (lease_send(arena, fd,
                        JSON_OBJECT(arena, { "host", json_string(arena, host) },
                                    { "verb", json_string(arena, verb) })))
        *hosts = json_get(lease_receive(arena, fd), "hosts");
    close(fd);
    return *hosts || gone ||
           bad_surroundings(err, "run %s does not answer; is its process stopped?", run);
}

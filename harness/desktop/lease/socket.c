#include "desktop/lease/socket.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json/edit.h"
#include "os/message.h"

#define FOLDER_VARIABLE "DESKPROOF_LEASE_DIR"
#define PATIENCE_SECONDS 5

/* Not under XDG_RUNTIME_DIR or TMPDIR, which an MCP host may keep from the server that it starts.
 */
const char *lease_folder(struct arena *arena, struct error *err)
{
    const char *folder = getenv(FOLDER_VARIABLE);
    struct stat info;

    if (!folder || !*folder)
        folder = arena_printf(arena, "/tmp/deskproof-leases-%u", (unsigned)geteuid());
    if ((mkdir(folder, S_IRWXU) != 0 && errno != EEXIST) || lstat(folder, &info) != 0)
        (void)bad_surroundings(err, "%s: cannot make it: %s; name another in " FOLDER_VARIABLE,
                               folder, strerror(errno));
    else if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid() ||
             info.st_mode & (S_IRWXG | S_IRWXO))
        (void)bad_surroundings(err,
                               "%s: it must be a folder of your own with mode 700; change it, or "
                               "name another in " FOLDER_VARIABLE,
                               folder);
    else
        return folder;
    return NULL;
}

bool lease_address(struct arena *arena, const char *name, struct sockaddr_un *address,
                   struct error *err)
{
    const char *folder = lease_folder(arena, err);

    if (!folder)
        return false;

    const char *path = arena_printf(arena, "%s/%s", folder, name);
    if (strlen(path) >= sizeof address->sun_path)
        return bad_surroundings(
            err, "%s: the path is too long for a socket; name a shorter one in " FOLDER_VARIABLE,
            folder);
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    memcpy(address->sun_path, path, strlen(path));
    return true;
}

void lease_limit_time(int fd)
{
    const struct timeval limit = { .tv_sec = PATIENCE_SECONDS };

    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

bool lease_send(struct arena *arena, int fd, const struct json *fields)
{
    struct buffer out = { 0 };

    message_write(&out, arena, fields, NULL, 0);

    const bool sent = send(fd, out.data, out.size, MSG_NOSIGNAL) == (ssize_t)out.size;
    buffer_release(&out);
    return sent;
}

const struct json *lease_receive(struct arena *arena, int fd)
{
    struct inbox inbox = { 0 };
    struct message message;
    const struct json *fields = NULL;

    while (!fields && inbox_fill(&inbox, fd)) {
        if (inbox_take(&inbox, arena, &message))
            fields = json_copy(arena, message.fields);
    }
    inbox_release(&inbox);
    return fields;
}

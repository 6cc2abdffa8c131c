#include "drivers/desktop/servers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "drivers/desktop/modes.h"
#include "drivers/desktop/settings.h"

#define START_MS 60000
#define GLANCE_MS 10

bool servers_are_installed(struct arena *arena, bool rdp, struct error *err)
{
    const char *path = getenv("PATH");
    const char *const needs[][3] = {
        { "Xtigervnc", "tigervnc-standalone-server", path },
        { "tigervncpasswd", "tigervnc-tools", path },
        { "websockify", "websockify", path },
        { "openbox", "openbox", SANDBOX_PATH },
        { "xterm", "xterm", SANDBOX_PATH },
        { "xrdp", "xrdp", rdp ? path : NULL },
    };
    const char *missing = "";

    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        if (needs[i][2] && !program_exists(arena, needs[i][2], needs[i][0]))
            missing = arena_printf(arena, "%s %s", missing, needs[i][1]);
    }
    return !*missing ||
           bad_surroundings(err, "--live needs programs that are missing; install%s", missing);
}

/* It writes the number of the first free display to `report`. Shared memory is off because it
 * would reach past an app's confinement, and GLX because it is most of the time to start. */
static bool start_x(struct arena *arena, struct servers *servers, const char *geometry, int report,
                    struct error *err)
{
    const char *cookie = SITE_SETTINGS SANDBOX_COOKIE_FILE;
    struct texts argv = { 0 };

    words_add(arena, &argv,
              WORDS(servers->sandbox.site->driver, MODE_OFFLINE, "Xtigervnc", "-displayfd", "1",
                    "-geometry", geometry, "-depth", "24", "-dpi", "96", "-auth", cookie, "-s", "0",
                    "-nolisten", "tcp", "-noreset", "-extension", "MIT-SHM", "-extension", "GLX"));
    words_add(arena, &argv,
              WORDS("-interface", "127.0.0.1", "-rfbport",
                    text_numbered(arena, "", servers->vnc.number), "-desktop", "deskproof",
                    "-SecurityTypes", "VncAuth", "-PasswordFile", CREDENTIALS_PASSWORD_FILE,
                    "-FrameRate=1000", "-AlwaysShared", "-UseBlacklist=0", "-SendPrimary=0",
                    "-AcceptSetDesktopSize=0", "-AllowOverride="));
    return task_start(&servers->tasks[SERVER_X], "Xtigervnc", argv, -1, report, err);
}

static bool start_rdp(struct arena *arena, struct servers *servers, struct error *err)
{
    const char *settings = arena_printf(arena,
                                        "[Globals]\nfork=true\ntcp_nodelay=true\n"
                                        "security_layer=rdp\ncrypt_level=none\nautorun=desktop\n"
                                        "allow_channels=true\nuse_fastpath=both\n"
                                        "bitmap_compression=true\n"
                                        "[Logging]\nLogFile=/dev/stderr\nLogLevel=INFO\n"
                                        "EnableSyslog=false\n"
                                        "[Channels]\ncliprdr=true\n"
                                        "[desktop]\nlib=libvnc.so\nip=127.0.0.1\nport=%u\n"
                                        "username=na\npassword=ask\n",
                                        servers->vnc.number);

    return port_take(&servers->rdp, false, err) &&
           file_replace("xrdp.ini", settings, strlen(settings), err) &&
           task_start(&servers->tasks[SERVER_RDP], "xrdp",
                      WORDS("xrdp", "--nodaemon", "--config", "xrdp.ini", "--port",
                            arena_printf(arena, "tcp://127.0.0.1:%u", servers->rdp.number)),
                      -1, -1, err);
}

/* It costs more to start than all the rest, and most runs never use it. */
static bool start_web(struct servers *servers, struct error *err)
{
    struct arena arena = { 0 };
    struct texts argv = { 0 };

    words_add(&arena, &argv, WORDS("websockify", "--inetd"));
    if (file_is_folder(NOVNC_FOLDER))
        words_add(&arena, &argv, WORDS("--web", NOVNC_FOLDER));
    texts_add(&arena, &argv, text_numbered(&arena, "127.0.0.1:", servers->vnc.number));

    const bool ok =
        task_start(&servers->tasks[SERVER_WEB], "websockify", argv, servers->web.socket, -1, err);
    arena_release(&arena);
    return ok;
}

bool servers_wait(struct servers *servers, int fd, int milliseconds, bool *readable,
                  struct error *err)
{
    const bool holding = servers->web.number && !servers->tasks[SERVER_WEB].name;
    const unsigned ready = tasks_wait(fd, holding ? servers->web.socket : -1, milliseconds);

    if (readable)
        *readable = ready & 1;
    if (tasks_interrupted())
        return bad_surroundings(err, "the desktop was ended by a signal");
    for (size_t i = 0; i < SERVER_COUNT; i++) {
        if (servers->tasks[i].name && !servers->tasks[i].pid)
            return task_failed(&servers->tasks[i], err);
    }
    return !(ready & 2) || start_web(servers, err);
}

static bool wait_for(struct servers *servers, enum server server, deadline_t deadline,
                     struct error *err)
{
    return deadline_left(deadline) > 0 ? servers_wait(servers, -1, GLANCE_MS, NULL, err)
                                       : task_failed(&servers->tasks[server], err);
}

static const char *x_socket_path(struct arena *arena, const struct servers *servers)
{
    return arena_printf(arena, "/tmp/.X11-unix/X%s", servers->display);
}

static bool await_display(struct arena *arena, struct servers *servers, int report,
                          deadline_t deadline, struct error *err)
{
    char *feed = NULL;

    while (pread(report, servers->display, sizeof servers->display - 1, 0) <= 0 ||
           !(feed = strchr(servers->display, '\n'))) {
        if (!wait_for(servers, SERVER_X, deadline, err))
            return false;
    }
    *feed = '\0';
    servers->x_socket = open(x_socket_path(arena, servers), O_PATH | O_CLOEXEC);
    if (servers->x_socket < 0)
        return bad_surroundings(err, "Xtigervnc made no socket in /tmp/.X11-unix: %s",
                                strerror(errno));
    servers->sandbox.display = servers->display;
    servers->screen = screen_open(servers->display, servers->credentials.cookie);
    return servers->screen || task_failed(&servers->tasks[SERVER_X], err);
}

static bool start_manager(struct arena *arena, struct servers *servers, deadline_t deadline,
                          struct error *err)
{
    bool ok =
        task_start(&servers->tasks[SERVER_MANAGER], "openbox",
                   sandbox_command(arena, &servers->sandbox, "", WORDS("openbox", "--sm-disable")),
                   -1, -1, err);

    while (ok && !screen_is_managed(servers->screen))
        ok = wait_for(servers, SERVER_MANAGER, deadline, err);
    return ok;
}

bool servers_start(struct arena *arena, struct servers *servers, size_t width, size_t height,
                   bool rdp, struct error *err)
{
    const deadline_t deadline = deadline_in(START_MS);
    const int report = nameless_file(err);

    if (report < 0)
        return false;

    bool ok = servers_are_installed(arena, rdp, err) && settings_write(arena, height, err) &&
              credentials_make(arena, &servers->credentials, err) &&
              port_take(&servers->vnc, false, err) && port_take(&servers->web, true, err) &&
              start_x(arena, servers, arena_printf(arena, "%zux%zu", width, height), report, err) &&
              (!rdp || start_rdp(arena, servers, err)) &&
              await_display(arena, servers, report, deadline, err) &&
              start_manager(arena, servers, deadline, err);
    while (ok && rdp && !port_is_served(&servers->rdp))
        ok = wait_for(servers, SERVER_RDP, deadline, err);
    close(report);
    return ok;
}

/* An X server that was killed leaves its socket, but by now that name may be another server's. */
static void remove_x_socket(struct servers *servers)
{
    struct arena arena = { 0 };
    const char *path = x_socket_path(&arena, servers);
    struct stat ours;
    struct stat there;

    if (fstat(servers->x_socket, &ours) == 0 && stat(path, &there) == 0 &&
        ours.st_dev == there.st_dev && ours.st_ino == there.st_ino)
        unlink(path);
    close(servers->x_socket);
    arena_release(&arena);
}

void servers_stop(struct servers *servers)
{
    screen_close(servers->screen);
    /* While a server lives its display is taken, so this cannot race with the next one's. */
    if (servers->sandbox.display)
        remove_x_socket(servers);
    else
        task_end(&servers->tasks[SERVER_X]);
    tasks_sweep(0);
    for (size_t i = 0; i < SERVER_COUNT; i++)
        task_end(&servers->tasks[i]);
    port_release(&servers->vnc);
    port_release(&servers->web);
    port_release(&servers->rdp);
    *servers = (struct servers){ .sandbox = { servers->sandbox.site, servers->sandbox.confined } };
}

#include "drivers/throwaway/sandbox.h"

#include <stdlib.h>

#include "drivers/throwaway/modes.h"
#include "drivers/throwaway/settings.h"
#include "drivers/throwaway/subprocess.h"

#define INNER_FILES "/files"
#define INNER_SETTINGS "/run/desktop/settings"
#define INNER_DRIVER "/run/desktop/driver"
#define TRIAL_MS 30000

/* All that is seen of this machine. The last is only so that fonts need not be scanned again. */
static const char *const shown[] = {
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/chromium.d",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/libreoffice",
    "/etc/X11/app-defaults",
    "/var/cache/fontconfig",
};

static const char *in_temp(struct arena *arena, const struct sandbox *sandbox, const char *name)
{
    return arena_printf(arena, "%s/%s", sandbox->temp->path, name);
}

static void add_confinement(struct arena *arena, struct texts *to, const struct sandbox *sandbox)
{
    const char *settings = in_temp(arena, sandbox, TEMP_SETTINGS);

    texts_add_all(arena, to,
                  TEXTS("bwrap", "--unshare-all", "--unshare-user", "--uid", "1000", "--gid",
                        "1000", "--hostname", "desktop", "--cap-drop", "ALL", "--new-session",
                        "--die-with-parent", "--as-pid-1"));
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        texts_add_all(arena, to, TEXTS("--ro-bind-try", shown[i], shown[i]));
    texts_add_all(arena, to, TEXTS("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"));
    texts_add_all(arena, to, TEXTS("--bind", in_temp(arena, sandbox, TEMP_FILES), INNER_FILES));
    texts_add_all(arena, to, TEXTS("--ro-bind", settings, INNER_SETTINGS));
    texts_add_all(arena, to, TEXTS("--ro-bind", sandbox->temp->driver, INNER_DRIVER));
    texts_add_all(arena, to,
                  TEXTS("--symlink", arena_printf(arena, "%s/passwd", INNER_SETTINGS),
                        "/etc/passwd", "--symlink", arena_printf(arena, "%s/group", INNER_SETTINGS),
                        "/etc/group"));
    if (sandbox->display)
        texts_add_all(arena, to,
                      TEXTS("--ro-bind",
                            arena_printf(arena, "/tmp/.X11-unix/X%s", sandbox->display),
                            "/tmp/.X11-unix/X0"));
    texts_add_all(arena, to, TEXTS("--remount-ro", "/", "--"));
}

/* Home is the shared folder, so what programs keep for themselves is sent elsewhere. */
static void add_variables(struct arena *arena, struct texts *to, const struct sandbox *sandbox,
                          const char *home, const char *place)
{
    const bool confined = sandbox->confined;
    const char *settings = confined ? INNER_SETTINGS : in_temp(arena, sandbox, TEMP_SETTINGS);
    const char *scratch = confined ? "/tmp" : in_temp(arena, sandbox, "scratch");
    const char *const variables[][3] = {
        { "PATH", SANDBOX_PATH, "" },
        { "HOME", home, "" },
        { "USER", "operator", "" },
        { "SHELL", "/bin/bash", "" },
        { "LANG", "C.UTF-8", "" },
        { "DISPLAY", ":", confined || !sandbox->display ? "0" : sandbox->display },
        { "XAUTHORITY", settings, SANDBOX_COOKIE_FILE },
        { "RESOURCE_NAME", place, "" },
        { "XDG_CONFIG_DIRS", settings, "" },
        { "XDG_DATA_DIRS", settings, ":/usr/local/share:/usr/share" },
        { "XDG_CACHE_HOME", scratch, "/.cache" },
        { "XDG_CONFIG_HOME", scratch, "/.config" },
        { "XDG_DATA_HOME", scratch, "/.data" },
        { "XDG_STATE_HOME", scratch, "/.state" },
        { "HISTFILE", "/dev/null", "" },
        { "DBUS_SESSION_BUS_ADDRESS", "disabled:", "" },
        { "GSETTINGS_BACKEND", "memory", "" },
        { "NO_AT_BRIDGE", "1", "" },
        /* PS1 itself would be overruled by the machine's bashrc. The space keeps the prompt off
         * the last word of an output that has no line feed. */
        { "PROMPT_COMMAND", "PS1=' operator@desktop:\\w$ ",
          "\\[\\e]3;WM_ICON_NAME=" SETTINGS_READY_MARK "\\a\\]'" },
    };

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        texts_add(
            arena, to,
            arena_printf(arena, "%s=%s%s", variables[i][0], variables[i][1], variables[i][2]));
}

const char *sandbox_driver(const struct sandbox *sandbox)
{
    return sandbox->confined ? INNER_DRIVER : sandbox->temp->driver;
}

struct texts sandbox_command(struct arena *arena, const struct sandbox *sandbox, const char *place,
                             struct texts argv)
{
    const char *home = sandbox->confined ? INNER_FILES : in_temp(arena, sandbox, TEMP_FILES);
    struct texts command = { 0 };

    if (sandbox->confined)
        add_confinement(arena, &command, sandbox);
    texts_add_all(arena, &command, TEXTS(sandbox_driver(sandbox), MODE_SUPERVISOR, home));
    add_variables(arena, &command, sandbox, home, place);
    texts_add(arena, &command, "--");
    texts_add_all(arena, &command, argv);
    return command;
}

const char *sandbox_try(struct arena *arena, struct sandbox *sandbox)
{
    const deadline_t deadline = deadline_in(TRIAL_MS);
    struct subprocess trial = { 0 };
    struct error err;

    sandbox->confined = program_exists(arena, getenv("PATH"), "bwrap");
    if (!sandbox->confined)
        return "bwrap is missing; install bubblewrap";

    bool ok = subprocess_start(&trial, "bwrap", sandbox_command(arena, sandbox, "", TEXTS("true")),
                               -1, -1, &err);
    while (trial.pid && !subprocesses_interrupted() && deadline_left(deadline) > 0)
        subprocesses_wait(-1, -1, 100);
    ok = ok && ((!trial.pid && trial.status == 0) || subprocess_failed(&trial, &err));
    subprocess_end(&trial);
    sandbox->confined = ok;
    return ok ? NULL : arena_strdup(arena, err.message);
}

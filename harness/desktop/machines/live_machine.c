/* A machine of --live, which is made for one run. */
#include <stdio.h>

#include "base/json/write.h"
#include "desktop/machines/command.h"
#include "desktop/machines/folder.h"
#include "desktop/machines/machine_kind.h"
#include "desktop/machines/throwaway.h"
#include "image/ocr/ocr.h"

struct live {
    struct machine machine;
    struct profile profile;
    struct throwaway *desktop;
    unsigned width, height;
    bool rdp;
    const char *app; /* The one that was launched last, if the fleet has a command for it. */
};

static struct live *live_of(struct machine *machine)
{
    return (struct live *)machine;
}

bool fleet_check(const struct fleet *fleet, bool driven_by_agent, struct error *err)
{
    struct arena arena = { 0 };
    const char *reason = NULL;
    bool ok = !fleet->live || throwaway_check(&arena, &reason, err);

    if (ok && reason && driven_by_agent && !fleet->unconfined)
        ok = bad_surroundings(err,
                              "the apps of --live cannot be confined here (%s), so what drives "
                              "them could reach your files and the network; make bubblewrap work, "
                              "or add --unconfined to accept that",
                              reason);
    else if (ok && reason)
        fprintf(stderr, "deskproof: the apps of --live run unconfined, as you (%s)\n", reason);
    arena_release(&arena);
    return ok;
}

static bool start(struct live *live, struct error *err)
{
    struct machine *machine = &live->machine;
    struct throwaway *desktop = live->desktop;

    if (!throwaway_start(desktop, live->width, live->height, live->rdp, err))
        return false;
    live->profile.direct.url = live->rdp ? desktop->rdp_url : desktop->vnc_url;
    live->profile.websocket.url = desktop->ws_url;
    live->profile.password = desktop->password;
    machine->page = desktop->page_url;
    machine->on = true;
    fprintf(stderr, "deskproof: watch %s at %s\n", text_quote(&machine->arena, live->profile.name),
            desktop->watch_url);
    return true;
}

static bool power(struct machine *machine, bool on, struct error *err)
{
    if (on == machine->on)
        return true;
    if (on)
        return start(live_of(machine), err);
    throwaway_stop(live_of(machine)->desktop);
    machine->page = "";
    machine->on = false;
    return true;
}

/* The plan had no say in a fleet's command, so it must not be judged for it. */
static bool launch_failed(struct live *live, struct error *err)
{
    if (live->app && err->status == STATUS_BAD_INPUT) {
        err->status = STATUS_SURROUNDINGS;
        error_prefix(err, "the fleet file's command for the app %s", live->app);
    }
    return false;
}

static bool launch(struct machine *machine, size_t owner, const char *what, bool is_command,
                   const struct json *mapped, struct error *err)
{
    const enum app_kind unmapped = is_command ? APP_COMMAND : APP_TEXT_WINDOW;
    struct live *live = live_of(machine);
    struct arena arena = { 0 };
    const bool ok = throwaway_launch(live->desktop, owner, mapped ? APP_PROGRAM : unmapped,
                                     mapped ? command_words(&arena, mapped, NULL, NULL)
                                            : (struct texts){ &what, 1 },
                                     machine->fleet->timeout_ms, err);

    live->app = mapped ? text_quote(&machine->arena, what) : NULL;
    arena_release(&arena);
    return ok || launch_failed(live, err);
}

static bool check_launched(struct machine *machine, struct launched *launched, struct error *err)
{
    struct live *live = live_of(machine);
    struct throwaway_app app;

    if (!throwaway_last_app(live->desktop, machine->fleet->timeout_ms, &app, err))
        return launch_failed(live, err);
    *launched = (struct launched){ .activity = app.pid ? ACTIVITY_IDLE : ACTIVITY_ENDED,
                                   .is_app = live->app,
                                   .ready = app.ready,
                                   .sees_windows = true,
                                   .window = app.window };
    /* Only the driver knows for sure that it has ended, and how. */
    if (!app.ready && activity_of(app.pid) == ACTIVITY_BUSY)
        launched->activity = ACTIVITY_BUSY;
    return true;
}

static void end_programs(struct machine *machine, size_t owner)
{
    if (machine->on)
        throwaway_end_apps(live_of(machine)->desktop, owner, machine->fleet->timeout_ms);
}

static bool end_line(struct machine *machine, struct error *err)
{
    return throwaway_end_line(live_of(machine)->desktop, machine->fleet->timeout_ms, err);
}

static bool read_image(struct arena *arena, struct machine *machine, size_t owner, const char *name,
                       const char *drawn_from, const char **text, struct error *err)
{
    const char *words[] = { name, drawn_from };

    if (!drawn_from)
        return true;
    *text = ocr_drawn_text(arena, drawn_from, err);
    return *text && throwaway_launch(live_of(machine)->desktop, owner, APP_VIEWER,
                                     (struct texts){ words, COUNT_OF(words) },
                                     machine->fleet->timeout_ms, err);
}

static void remove_desktop(struct machine *machine)
{
    throwaway_close(live_of(machine)->desktop);
}

static bool seed(struct live *live, const struct json *files, struct error *err)
{
    live->profile.files = live->desktop->folder;
    JSON_EACH (it, files) {
        if (!folder_save(live->profile.files, it.key, json_text(it.value), err)) {
            error_prefix(err, "the first state's file %s",
                         text_quote(&live->machine.arena, it.key));
            return false;
        }
    }
    return true;
}

struct machine *live_machine_open(const struct fleet *fleet, const char *name,
                                  const struct machine_spec *spec, struct error *err)
{
    static const struct machine_kind kind = {
        .power = power,
        .launch = launch,
        .check_launched = check_launched,
        .end_programs = end_programs,
        .end_line = end_line,
        .read_image = read_image,
        .close = remove_desktop,
    };
    const struct profile *named = fleet_profile(fleet, name);
    struct machine *machine = machine_new(&kind, sizeof(struct live), fleet);
    struct live *live = live_of(machine);
    struct arena *arena = &machine->arena;

    live->width = spec->width;
    live->height = spec->height;
    live->rdp = spec->rdp;
    live->profile = (struct profile){
        .name = arena_strdup(arena, name),
        .apps = named ? named->apps : fleet->apps,
        .settings = JSON_OBJECT(arena, { "height", json_size(arena, spec->height) },
                                { "width", json_size(arena, spec->width) }),
    };
    machine->profile = &live->profile;
    machine->protocol = spec->rdp ? "rdp" : "vnc";
    live->desktop = throwaway_open(err);
    if (live->desktop && seed(live, spec->files, err))
        return machine;
    machine_close(machine);
    return NULL;
}

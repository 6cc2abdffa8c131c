#include <stdlib.h>

#include "base/file.h"
#include "base/json/keys.h"
#include "base/json/write.h"
#include "base/json/yaml.h"
#include "desktop/machines/fields.h"
#include "desktop/machines/profile.h"

#define MACHINE_KEYS                                                                               \
    "url view user password_env os role apps launch default_app power files env fingerprint "      \
    "security keyboard clipboard width height mask pointer"

/* Leaves in `*key` whichever of two spellings is used. */
static bool choose_spelling(const struct json *source, const char **key, const char *other,
                            struct error *err)
{
    if (!json_get(source, other))
        return true;
    if (json_get(source, *key))
        return bad_value(err, json_get(source, other), "`%s` and `%s` mean the same; keep one",
                         *key, other);
    *key = other;
    return true;
}

static bool read_address(struct arena *arena, const struct json *source, const char *key,
                         struct profile *profile, struct error *err)
{
    const struct json *value = json_get(source, key);
    const char *text = NULL;
    struct address address;

    if (!field_text(arena, source, key, &text, err))
        return false;
    if (!text)
        return true;
    if (!address_parse(arena, text, &address, err)) {
        err->line = json_line(value);
        return false;
    }
    if (text_equal(key, "view") && !address.is_websocket)
        return bad_value(err, value, "`view` needs a ws:// or wss:// URL; any other goes in `url`");
    if (address.is_websocket && profile->websocket.url)
        return bad_value(err, value, "`url` is a WebSocket, which serves views too; remove `view`");
    if (address.user && profile->user && !text_equal(address.user, profile->user))
        return bad_value(err, value, "`url` and `user` name different users; keep one");
    *(address.is_websocket ? &profile->websocket : &profile->direct) = address;
    if (address.user)
        profile->user = address.user;
    return true;
}

static bool read_password(struct arena *arena, const struct json *source, struct fleet *fleet,
                          struct profile *profile, struct error *err)
{
    const struct json *value = json_get(source, "password_env");
    const char *variable = NULL;

    if (!field_text(arena, source, "password_env", &variable, err))
        return false;
    if (!variable)
        return true;
    /* It is not repeated, because it may be the password itself. */
    if (!is_variable_name(variable))
        return bad_value(err, value,
                         "`password_env` needs the bare name of a variable, such as LAB_PASSWORD");
    texts_add(arena, &fleet->secret_variables, variable);
    profile->password = getenv(variable);
    return profile->password || fleet->live ||
           bad_value(err, value, "`password_env` names %s, which is not set; export it first",
                     strpbrk(variable, "abcdefghijklmnopqrstuvwxyz") ? "a variable" : variable);
}

static bool read_power(struct arena *arena, const struct json *power, struct profile *profile,
                       struct error *err)
{
    const char *on = "on";
    const char *off = "off";

    if (!json_is_set(power))
        return true;
    /* A tool that follows YAML 1.1 rewrites the keys `on` and `off` as booleans. */
    return json_check_keys(arena, power, "`power`",
                           json_get(power, "true") || json_get(power, "false")
                               ? "on off status true false"
                               : "on off status start stop",
                           err) &&
           choose_spelling(power, &on, "start", err) && choose_spelling(power, &on, "true", err) &&
           choose_spelling(power, &off, "stop", err) &&
           choose_spelling(power, &off, "false", err) &&
           field_command(arena, power, on, NULL, &profile->power_on, err) &&
           field_command(arena, power, off, NULL, &profile->power_off, err) &&
           field_command(arena, power, "status", NULL, &profile->power_status, err);
}

static bool read_folder(struct arena *arena, const struct json *source, const struct fleet *fleet,
                        struct profile *profile, struct error *err)
{
    const char *home = getenv("HOME");
    const char *path = NULL;

    if (!field_text(arena, source, "files", &path, err))
        return false;
    if (!path || fleet->live)
        return true;
    if (home && text_starts(path, "~/"))
        path = arena_printf(arena, "%s%s", home, path + 1);
    profile->files = *path == '/' ? path : arena_printf(arena, "%s%s", fleet->folder, path);
    return file_is_folder(profile->files) ||
           bad_value(err, json_get(source, "files"), "there is no folder %s; make or mount it",
                     profile->files);
}

static bool read_machine(struct arena *arena, const char *name, const struct json *source,
                         struct fleet *fleet, struct error *err)
{
    struct profile *profile = ARENA_PUSH(arena, fleet->profiles, fleet->count);

    *profile = (struct profile){ .name = name, .line = json_line(source), .apps = fleet->apps };
    if (text_is_blank(name))
        return bad_value(err, source, "a machine needs a name, such as `desktop`");
    if (!json_is_set(source))
        return true;
    if (json_get(source, "password"))
        return bad_value(err, json_get(source, "password"),
                         "a fleet file must not hold a password; put it in a variable, and name "
                         "that in `password_env`");
    return json_check_keys(arena, source, "a machine", MACHINE_KEYS, err) &&
           field_text(arena, source, "user", &profile->user, err) &&
           read_address(arena, source, "url", profile, err) &&
           read_address(arena, source, "view", profile, err) &&
           read_password(arena, source, fleet, profile, err) &&
           field_text(arena, source, "os", &profile->os, err) &&
           field_text(arena, source, "role", &profile->role, err) &&
           field_settings(arena, source, &profile->settings, err) &&
           field_env(arena, source, &profile->env, err) &&
           field_apps(arena, source, &profile->apps, err) &&
           field_command(arena, source, "launch", "{command}", &profile->launch, err) &&
           field_command(arena, source, "default_app", NULL, &profile->default_app, err) &&
           read_power(arena, json_get(source, "power"), profile, err) &&
           read_folder(arena, source, fleet, profile, err);
}

static bool read_fleet(struct arena *arena, const struct json *source, struct fleet *fleet,
                       struct error *err)
{
    const char *key = "machines";

    if (!json_is_set(source))
        return bad_input(err, "the file is empty; list the fleet's machines under `machines`");
    if (!json_check_keys(arena, source, "a fleet file", "machines vms apps", err) ||
        !choose_spelling(source, &key, "vms", err) || !field_apps(arena, source, &fleet->apps, err))
        return false;

    const struct json *machines = json_get(source, key);
    if (json_is_set(machines) && machines->type != JSON_OBJECT)
        return bad_value(err, machines,
                         "`%s` maps names to machines, as in `desktop: {url: \"vnc://host:5901\"}`",
                         key);
    JSON_EACH (it, machines) {
        if (!read_machine(arena, it.key, it.value, fleet, err))
            return false;
    }
    return true;
}

bool fleet_file_read(struct arena *arena, const char *path, struct fleet *fleet, struct error *err)
{
    const char *slash = strrchr(path, '/');
    const char *text = file_read_text(arena, path, err);

    if (!text)
        return false;

    const struct json *source = json_or_yaml_parse(arena, text, strlen(text), err);
    fleet->folder = slash ? arena_strndup(arena, path, (size_t)(slash + 1 - path)) : "./";
    if (source && read_fleet(arena, source, fleet, err))
        return true;
    error_in_file(err, path);
    return false;
}

#include "tape/desktops/errands.h"

struct errand {
    struct arena *arena;
    struct machine *machine;
    const struct json *request;
    struct error *err;
};

static const char *field(const struct errand *errand, const char *name)
{
    return json_text_or(json_get(errand->request, name), NULL);
}

static size_t owner(const struct errand *errand)
{
    return json_get_count(errand->request, "owner");
}

static const struct json *done_if(bool ok)
{
    return ok ? &json_empty_object : NULL;
}

static const struct json *power(const struct errand *errand)
{
    return done_if(
        machine_power(errand->machine, json_is_true(json_get(errand->request, "on")), errand->err));
}

static const struct json *launch(const struct errand *errand)
{
    const char *command = field(errand, "command");
    bool ready = false;

    if (!machine_launch(errand->machine, owner(errand), command ? command : field(errand, "app"),
                        command != NULL, &ready, errand->err))
        return NULL;
    return JSON_OBJECT(errand->arena, { "ready", json_bool(ready) });
}

static const struct json *launched(const struct errand *errand)
{
    return done_if(machine_check_launched(errand->machine, errand->err));
}

static const struct json *end_line(const struct errand *errand)
{
    return done_if(machine_end_line(errand->machine, errand->err));
}

static const struct json *save(const struct errand *errand)
{
    return done_if(machine_save(errand->machine, field(errand, "path"), field(errand, "content"),
                                errand->err));
}

static const struct json *read_file(const struct errand *errand)
{
    const char *content = NULL;

    if (!machine_read(errand->arena, errand->machine, field(errand, "path"), &content, errand->err))
        return NULL;
    return JSON_OBJECT(errand->arena, { "content", json_string(errand->arena, content) });
}

static const struct json *files(const struct errand *errand)
{
    const struct json *changed = machine_changed_files(errand->arena, errand->machine, errand->err);

    if (changed)
        return JSON_OBJECT(errand->arena, { "files", changed });
    /* The step has been taken by now, so a folder that is over a limit cannot refuse it. */
    errand->err->status = STATUS_SURROUNDINGS;
    return NULL;
}

static const struct json *image(const struct errand *errand)
{
    const char *text = NULL;

    if (!machine_read_image(errand->arena, errand->machine, owner(errand), field(errand, "name"),
                            field(errand, "drawn_from"), &text, errand->err))
        return NULL;
    return JSON_OBJECT(errand->arena, { "text", json_string(errand->arena, text) });
}

const struct json *errand_run(struct arena *arena, struct machine *machine,
                              const struct json *request, struct error *err)
{
    static const struct {
        const char *op;
        const struct json *(*run)(const struct errand *errand);
    } errands[] = {
        { "power", power }, { "launch", launch },     { "launched", launched },
        { "save", save },   { "read", read_file },    { "files", files },
        { "image", image }, { "end_line", end_line },
    };
    const char *op = json_get_text(request, "op");

    for (size_t i = 0; i < COUNT_OF(errands); i++) {
        if (text_equal(errands[i].op, op))
            return errands[i].run(&(struct errand){ arena, machine, request, err });
    }
    (void)bad_surroundings(err, "a machine takes no request `%s`", op);
    return NULL;
}

#include "desktop/remote/machine_requests.h"

struct machine_request {
    struct arena *arena;
    struct machine *machine;
    const struct json *request;
    struct error *err;
};

static const char *field(const struct machine_request *machine_request, const char *name)
{
    return json_text_or(json_get(machine_request->request, name), NULL);
}

static size_t owner(const struct machine_request *machine_request)
{
    return json_get_count(machine_request->request, "owner");
}

static const struct json *done_if(bool ok)
{
    return ok ? &json_empty_object : NULL;
}

static const struct json *power(const struct machine_request *machine_request)
{
    return done_if(machine_power(machine_request->machine,
                                 json_is_true(json_get(machine_request->request, "on")),
                                 machine_request->err));
}

static const struct json *end_line(const struct machine_request *machine_request)
{
    return done_if(machine_end_line(machine_request->machine, machine_request->err));
}

static const struct json *save(const struct machine_request *machine_request)
{
    return done_if(machine_save(machine_request->machine, field(machine_request, "path"),
                                field(machine_request, "content"), machine_request->err));
}

static const struct json *read_file(const struct machine_request *machine_request)
{
    const char *content = NULL;

    if (!machine_read(machine_request->arena, machine_request->machine,
                      field(machine_request, "path"), &content, machine_request->err))
        return NULL;
    return JSON_OBJECT(machine_request->arena,
                       { "content", json_string(machine_request->arena, content) });
}

static const struct json *files(const struct machine_request *machine_request)
{
    const struct json *changed = machine_changed_files(
        machine_request->arena, machine_request->machine, machine_request->err);

    if (changed)
        return JSON_OBJECT(machine_request->arena, { "files", changed });
    /* The step has been taken by now, so a folder that is over a limit cannot refuse it. */
    machine_request->err->status = STATUS_SURROUNDINGS;
    return NULL;
}

static const struct json *image(const struct machine_request *machine_request)
{
    const char *text = NULL;

    if (!machine_read_image(machine_request->arena, machine_request->machine,
                            owner(machine_request), field(machine_request, "name"),
                            field(machine_request, "drawn_from"), &text, machine_request->err))
        return NULL;
    return JSON_OBJECT(machine_request->arena,
                       { "text", json_string(machine_request->arena, text) });
}

const struct json *machine_request_run(struct arena *arena, struct machine *machine,
                                       const struct json *request, struct error *err)
{
    static const struct {
        const char *op;
        const struct json *(*run)(const struct machine_request *machine_request);
    } handlers[] = {
        { "power", power }, { "save", save },   { "read", read_file },
        { "files", files }, { "image", image }, { "end_line", end_line },
    };
    const char *op = json_get_text(request, "op");

    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (text_equal(handlers[i].op, op))
            return handlers[i].run(&(struct machine_request){ arena, machine, request, err });
    }
    (void)bad_surroundings(err, "a machine takes no request `%s`", op);
    return NULL;
}

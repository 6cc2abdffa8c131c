#include "analysis/export/plan/script.h"

#include "base/json/write.h"

void script_add(struct script *script, const char *id, const char *uri, const struct json *payload)
{
    struct buffer *out = &script->output->bytes;

    buffer_add_text(out, script->count++ ? ",\n  {" : "[\n  {");
    if (id)
        buffer_printf(out, "\"id\":\"%s\",", id);
    json_write_key(out, "uri");
    json_write_text(out, uri);
    buffer_add_text(out, ",\"payload\":");
    json_write(out, payload ? payload : &json_empty_object);
    buffer_add_char(out, '}');
    output_drain(script->output);
}

void script_add_list(struct script *script, const struct json *steps)
{
    JSON_EACH (step, steps) {
        JSON_EACH (it, step.value)
            script_add(script, NULL, it.key, it.value);
    }
}

bool export_plan(struct export_job *job, const char *world, struct output *output,
                 struct error *err)
{
    const struct json *header = job->trace->header;
    const bool is_capture = header_is_capture(header);
    struct arena arena = { 0 };
    struct script script = { output, &arena, 0 };

    if (header_is_redacted(header))
        return bad_input(err,
                         "it is redacted, so its calls and input are gone; export the original");
    if (!is_capture && (world || job->conn))
        return bad_input(err, "a run's plan is all of its own calls; --world and --conn choose "
                              "only from a capture");

    const bool ok =
        is_capture ? script_input(job, world, &script, err) : script_calls(job, &script, err);
    buffer_add_text(&output->bytes, script.count ? "\n]\n" : "[]\n");
    arena_release(&arena);
    return ok;
}

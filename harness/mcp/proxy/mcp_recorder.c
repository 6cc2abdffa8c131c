#include "mcp/proxy/mcp_recorder.h"

#include "base/json/edit.h"
#include "base/json/parse.h"
#include "trace/file.h"

static const struct json *give_answer(struct system *system, struct arena *arena, const char *uri,
                                      const struct json *arguments, struct error *err)
{
    const struct json *answer = ((struct mcp_recorder *)system)->answer;

    (void)arena, (void)uri, (void)arguments;
    if (!answer)
        (void)bad_surroundings(err, "the server did not answer");
    return answer;
}

static bool is_call(const struct json *request)
{
    return text_equal(json_get_text(request, "method"), "tools/call");
}

static bool start_recording(struct mcp_recorder *recorder, struct error *err)
{
    struct arena *arena = recorder->arena;
    const struct json *header = json_merge(
        arena,
        header_for(arena, scenario_of_world(arena, world_default(DEFAULT_FOR_OWN_SYSTEM)),
                   &(struct run_options){ .go_on_after_refusal = true }),
        JSON_OBJECT(arena, { "protocol", json_string(arena, PROTOCOL_MCP) },
                    { "transparent", &json_true },
                    { "tools", json_built_array(arena, recorder->tools) },
                    { "state", &json_empty_object }));
    struct setup *setup = setup_from_header(arena, header, err);

    if (!setup)
        return false;
    recorder->system.ask = give_answer;
    setup->system = &recorder->system;
    setup->mask = recorder->mask;
    run_start(&recorder->run, arena, setup, &recorder->bytes, NULL);
    for (size_t i = 0; i < recorder->early_exchanges.count; i++)
        run_note(&recorder->run, "exchange", recorder->early_exchanges.members[i].value);
    recorder->run.stream = &recorder->stream;
    recorder->recording = trace_claim(
        arena, &recorder->stream, &recorder->bytes,
        (struct trace_series){ recorder->out, "external/run", false, &(size_t){ 0 } }, err);
    return recorder->recording;
}

/* Returns the request with this id, which is then no longer awaited; or NULL. */
static const struct json *take_pending(struct mcp_recorder *recorder, const struct json *id)
{
    const size_t *index = table_find(&recorder->pending_index, json_to_text(recorder->arena, id));
    const struct json *request = index ? recorder->pending[*index] : NULL;

    if (request) {
        recorder->pending[*index] = NULL;
        recorder->unanswered--;
    }
    return request;
}

static bool record_request(struct mcp_recorder *recorder, const struct json *message,
                           struct error *err)
{
    struct arena *arena = recorder->arena;
    const struct json *id = json_get(message, "id");

    if (text_equal(json_get_text(message, "method"), "notifications/cancelled"))
        take_pending(recorder, JSON_AT(message, "params", "requestId"));
    if (!json_get(message, "method") || !json_is_set(id))
        return true;
    take_pending(recorder, id);
    *table_at(arena, &recorder->pending_index, json_to_text(arena, id)) = recorder->request_count;
    *ARENA_PUSH(arena, recorder->pending, recorder->request_count) = json_copy(arena, message);
    recorder->unanswered++;
    /* Another call may echo a secret before this one is answered. */
    mask_learn(recorder->mask, JSON_AT(message, "params", "arguments"));
    return recorder->recording || !is_call(message) || start_recording(recorder, err);
}

static void note_exchange(struct mcp_recorder *recorder, const struct json *request,
                          const struct json *reply)
{
    struct arena *arena = recorder->arena;
    const char *method = json_get_text(request, "method");
    const struct json *params = mask_hide_request(
        recorder->mask, arena, json_without(arena, json_get(request, "params"), "_meta"));

    /* How a server describes itself is no secret, as in "Query postgres". */
    if (text_ends(method, "/list") || text_equal(method, "initialize") ||
        text_equal(method, "server/discover"))
        mask_publish(recorder->mask, json_get(reply, "result"), false);
    reply = mask_hide_answer(recorder->mask, reply);

    const struct json *exchange =
        JSON_OBJECT(arena, { "method", json_get(request, "method") }, { "params", params },
                    { "result", json_get(reply, "result") }, { "error", json_get(reply, "error") });

    if (text_equal(method, "ping"))
        return;
    if (recorder->recording) {
        run_note(&recorder->run, "exchange", exchange);
        return;
    }
    if (text_equal(method, "tools/list")) {
        if (!json_get(params, "cursor"))
            recorder->tools = (struct json_builder){ 0 };
        mcp_add_tools(arena, &recorder->tools, json_get(reply, "result"));
    }
    json_build(arena, &recorder->early_exchanges, NULL, exchange);
}

static void record_call(struct mcp_recorder *recorder, const struct json *request)
{
    const struct json *arguments = JSON_AT(request, "params", "arguments");

    run_call(
        &recorder->run,
        (struct trace_call){ .uri = json_text(JSON_AT(request, "params", "name")),
                             .payload = json_is_set(arguments) ? arguments : &json_empty_object });
}

static bool record_reply(struct mcp_recorder *recorder, const struct json *message,
                         struct error *err)
{
    struct arena *arena = recorder->arena;
    /* The server numbers its own requests apart, so an id alone does not make a reply. */
    const struct json *request =
        json_get(message, "method") ? NULL : take_pending(recorder, json_get(message, "id"));
    const struct json *reply = request ? json_copy(arena, message) : NULL;

    if (request && is_call(request)) {
        recorder->answer = mcp_answer(arena, reply);
        record_call(recorder, request);
    } else if (request) {
        note_exchange(recorder, request, reply);
    }
    return !recorder->run.broken || run_finish(&recorder->run, err);
}

bool mcp_recorder_read(struct mcp_recorder *recorder, bool from_client, const char *line,
                       size_t size, struct error *err)
{
    if (recorder->lost)
        return true;

    struct arena scratch = { 0 };
    struct json_stop stop;
    const size_t mark = size >= 3 && text_starts(line, UTF8_BOM) ? 3 : 0;
    const struct json *parsed =
        json_parse_start(&scratch, line + mark, size - mark, JSON_MENDING, &stop);
    bool ok = true;

    /* Noise and malformed requests are not calls. A call or a result that is too deep, or has a key
     * twice, may well be one to the other side. */
    if (!parsed && stop.fault > JSON_SYNTAX) {
        json_explain(line + mark, &stop, &recorder->cause);
        recorder->lost = true;
        recorder->unanswered = recorder->request_count = 0;
    }
    JSON_EACH (it, json_is(parsed, JSON_OBJECT) ? json_single(&scratch, parsed) : parsed)
        ok = ok && (from_client ? record_request : record_reply)(recorder, it.value, err);
    arena_release(&scratch);
    return ok;
}

static const struct json *first_unanswered_call(const struct mcp_recorder *recorder)
{
    for (size_t i = 0; i < recorder->request_count; i++) {
        if (is_call(recorder->pending[i]))
            return recorder->pending[i];
    }
    return NULL;
}

bool mcp_recorder_finish(struct mcp_recorder *recorder, bool server_failed, struct error *err)
{
    const struct json *unanswered = first_unanswered_call(recorder);
    bool ok = true;

    if (recorder->lost) {
        ok = bad_input(err,
                       "a message was passed on but could not be recorded, so the trace stops "
                       "before it: %s",
                       recorder->cause.message);
    } else if (recorder->recording && unanswered) {
        recorder->answer = NULL;
        record_call(recorder, unanswered);
    } else if (recorder->recording && !server_failed) {
        ok = run_finish(&recorder->run, err);
    }
    trace_stream_close(&recorder->stream);
    buffer_release(&recorder->bytes);
    return ok;
}

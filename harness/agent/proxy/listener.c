#include "agent/proxy/listener.h"

#include "base/json/edit.h"
#include "base/json/parse.h"
#include "tape/secrets.h"
#include "trace/file.h"
#include "world/external/external.h"

static const struct json *give_answer(struct system *system, struct arena *arena, const char *uri,
                                      const struct json *arguments, struct error *err)
{
    const struct json *answer = ((struct listener *)system)->answer;

    (void)arena, (void)uri, (void)arguments;
    if (!answer)
        (void)bad_surroundings(err, "the server did not answer");
    return answer;
}

static bool is_call(const struct json *request)
{
    return text_equal(json_get_text(request, "method"), "tools/call");
}

static bool start_recording(struct listener *listener, struct error *err)
{
    struct arena *arena = listener->arena;
    const struct json *header =
        json_merge(arena,
                   header_for(arena, scenario_of_world(arena, &external_world),
                              &(struct run_options){ .go_on_after_refusal = true }),
                   JSON_OBJECT(arena, { "protocol", json_string(arena, PROTOCOL_MCP) },
                               { "transparent", &json_true },
                               { "tools", json_built_array(arena, listener->tools) },
                               { "state", &json_empty_object }));
    struct setup *setup = setup_from_header(arena, header, err);

    if (!setup)
        return false;
    listener->overheard.ask = give_answer;
    setup->system = &listener->overheard;
    run_start(&listener->run, arena, setup, &listener->bytes, NULL);
    for (size_t i = 0; i < listener->early_exchanges.count; i++)
        run_note(&listener->run, "exchange", listener->early_exchanges.members[i].value);
    listener->run.stream = &listener->stream;
    listener->recording = trace_claim(
        arena, &listener->stream, &listener->bytes,
        (struct trace_series){ listener->out, "external/run", false, &(size_t){ 0 } }, err);
    return listener->recording;
}

/* Returns the request with this id, which is then no longer awaited; or NULL. */
static const struct json *settle(struct listener *listener, const struct json *id)
{
    const size_t *index = table_find(&listener->pending_index, json_to_text(listener->arena, id));
    const struct json *request = index ? listener->pending[*index] : NULL;

    if (request) {
        listener->pending[*index] = NULL;
        listener->unanswered--;
    }
    return request;
}

static bool hear_request(struct listener *listener, const struct json *message, struct error *err)
{
    struct arena *arena = listener->arena;
    const struct json *id = json_get(message, "id");

    if (text_equal(json_get_text(message, "method"), "notifications/cancelled"))
        settle(listener, JSON_AT(message, "params", "requestId"));
    if (!json_get(message, "method") || !json_is_set(id))
        return true;
    settle(listener, id);
    *table_at(arena, &listener->pending_index, json_to_text(arena, id)) = listener->request_count;
    *ARENA_PUSH(arena, listener->pending, listener->request_count) = json_copy(arena, message);
    listener->unanswered++;
    return listener->recording || !is_call(message) || start_recording(listener, err);
}

static void note_exchange(struct listener *listener, const struct json *request,
                          const struct json *reply)
{
    struct arena *arena = listener->arena;
    const char *method = json_get_text(request, "method");
    const struct json *params = json_without(arena, json_get(request, "params"), "_meta");
    const struct json *exchange =
        JSON_OBJECT(arena, { "method", json_get(request, "method") },
                    { "params", secrets_scrub(arena, params) },
                    { "result", json_get(reply, "result") }, { "error", json_get(reply, "error") });

    if (text_equal(method, "ping"))
        return;
    if (listener->recording) {
        run_note(&listener->run, "exchange", exchange);
        return;
    }
    if (text_equal(method, "tools/list")) {
        if (!json_get(params, "cursor"))
            listener->tools = (struct json_builder){ 0 };
        mcp_add_tools(arena, &listener->tools, json_get(reply, "result"));
    }
    json_build(arena, &listener->early_exchanges, NULL, exchange);
}

static void record_call(struct listener *listener, const struct json *request)
{
    const struct json *arguments = JSON_AT(request, "params", "arguments");

    run_call(
        &listener->run,
        (struct trace_call){ .uri = json_text(JSON_AT(request, "params", "name")),
                             .payload = json_is_set(arguments) ? arguments : &json_empty_object });
}

static bool hear_reply(struct listener *listener, const struct json *message, struct error *err)
{
    struct arena *arena = listener->arena;
    /* The server numbers its own requests apart, so an id alone does not make a reply. */
    const struct json *request =
        json_get(message, "method") ? NULL : settle(listener, json_get(message, "id"));
    const struct json *reply = request ? secrets_scrub(arena, json_copy(arena, message)) : NULL;

    if (request && is_call(request)) {
        listener->answer = mcp_answer(arena, reply);
        record_call(listener, request);
    } else if (request) {
        note_exchange(listener, request, reply);
    }
    return !listener->run.broken || run_finish(&listener->run, err);
}

static bool hear(struct listener *listener, const char *line, size_t size,
                 bool (*hear_one)(struct listener *, const struct json *, struct error *),
                 struct error *err)
{
    struct arena scratch = { 0 };
    struct json_stop stop;
    const size_t mark = size >= 3 && text_starts(line, UTF8_BOM) ? 3 : 0;
    const struct json *parsed =
        json_parse_start(&scratch, line + mark, size - mark, JSON_MENDING, &stop);
    bool ok = true;

    /* Noise and malformed requests are not calls. A call or a result that is too deep, or has a key
     * twice, may well be one to the other side. */
    if (!parsed && stop.fault > JSON_SYNTAX) {
        json_explain(line + mark, &stop, &listener->cause);
        listener->lost = true;
        listener->unanswered = listener->request_count = 0;
    }
    JSON_EACH (it, json_is(parsed, JSON_OBJECT) ? json_single(&scratch, parsed) : parsed)
        ok = ok && hear_one(listener, it.value, err);
    arena_release(&scratch);
    return ok;
}

bool listener_hear_client(struct listener *listener, const char *line, size_t size,
                          struct error *err)
{
    return listener->lost || hear(listener, line, size, hear_request, err);
}

bool listener_hear_server(struct listener *listener, const char *line, size_t size,
                          struct error *err)
{
    return listener->lost || hear(listener, line, size, hear_reply, err);
}

static const struct json *first_unanswered_call(const struct listener *listener)
{
    for (size_t i = 0; i < listener->request_count; i++) {
        if (is_call(listener->pending[i]))
            return listener->pending[i];
    }
    return NULL;
}

bool listener_finish(struct listener *listener, bool server_failed, struct error *err)
{
    const struct json *unanswered = first_unanswered_call(listener);
    bool ok = true;

    if (listener->lost) {
        ok = bad_input(err,
                       "a message was passed on but could not be recorded, so the trace stops "
                       "before it: %s",
                       listener->cause.message);
    } else if (listener->recording && unanswered) {
        listener->answer = NULL;
        record_call(listener, unanswered);
    } else if (listener->recording && !server_failed) {
        ok = run_finish(&listener->run, err);
    }
    trace_stream_close(&listener->stream);
    buffer_release(&listener->bytes);
    return ok;
}

#include "agent/proxy/scribe.h"

#include "base/json/edit.h"
#include "base/json/parse.h"
#include "trace/file.h"
#include "world/external/external.h"

static const struct json *give_answer(struct system *system, struct arena *arena, const char *uri,
                                      const struct json *arguments, struct error *err)
{
    const struct json *answer = ((struct scribe *)system)->answer;

    (void)arena, (void)uri, (void)arguments;
    if (!answer)
        (void)bad_surroundings(err, "the server did not answer");
    return answer;
}

static bool is_call(const struct json *request)
{
    return text_equal(json_get_text(request, "method"), "tools/call");
}

static bool start_recording(struct scribe *scribe, struct error *err)
{
    struct arena *arena = scribe->arena;
    const struct json *header =
        json_merge(arena,
                   header_for(arena, scenario_of_world(arena, &external_world),
                              &(struct run_options){ .go_on_after_refusal = true }),
                   JSON_OBJECT(arena, { "protocol", json_string(arena, PROTOCOL_MCP) },
                               { "transparent", &json_true },
                               { "tools", json_built_array(arena, scribe->tools) },
                               { "state", &json_empty_object }));
    struct setup *setup = setup_from_header(arena, header, err);

    if (!setup)
        return false;
    scribe->overheard.ask = give_answer;
    setup->system = &scribe->overheard;
    setup->mask = scribe->mask;
    run_start(&scribe->run, arena, setup, &scribe->bytes, NULL);
    for (size_t i = 0; i < scribe->early_exchanges.count; i++)
        run_note(&scribe->run, "exchange", scribe->early_exchanges.members[i].value);
    scribe->run.stream = &scribe->stream;
    scribe->recording = trace_claim(
        arena, &scribe->stream, &scribe->bytes,
        (struct trace_series){ scribe->out, "external/run", false, &(size_t){ 0 } }, err);
    return scribe->recording;
}

/* Returns the request with this id, which is then no longer awaited; or NULL. */
static const struct json *settle(struct scribe *scribe, const struct json *id)
{
    const size_t *index = table_find(&scribe->pending_index, json_to_text(scribe->arena, id));
    const struct json *request = index ? scribe->pending[*index] : NULL;

    if (request) {
        scribe->pending[*index] = NULL;
        scribe->unanswered--;
    }
    return request;
}

static bool hear_request(struct scribe *scribe, const struct json *message, struct error *err)
{
    struct arena *arena = scribe->arena;
    const struct json *id = json_get(message, "id");

    if (text_equal(json_get_text(message, "method"), "notifications/cancelled"))
        settle(scribe, JSON_AT(message, "params", "requestId"));
    if (!json_get(message, "method") || !json_is_set(id))
        return true;
    settle(scribe, id);
    *table_at(arena, &scribe->pending_index, json_to_text(arena, id)) = scribe->request_count;
    *ARENA_PUSH(arena, scribe->pending, scribe->request_count) = json_copy(arena, message);
    scribe->unanswered++;
    /* Another call may echo a secret before this one is answered. */
    mask_learn(scribe->mask, JSON_AT(message, "params", "arguments"));
    return scribe->recording || !is_call(message) || start_recording(scribe, err);
}

static void note_exchange(struct scribe *scribe, const struct json *request,
                          const struct json *reply)
{
    struct arena *arena = scribe->arena;
    const char *method = json_get_text(request, "method");
    const struct json *params = mask_hide_request(
        scribe->mask, arena, json_without(arena, json_get(request, "params"), "_meta"));

    /* How a server describes itself is no secret, as in "Query postgres". */
    if (text_ends(method, "/list") || text_equal(method, "initialize") ||
        text_equal(method, "server/discover"))
        mask_publish(scribe->mask, json_get(reply, "result"), false);
    reply = mask_hide_answer(scribe->mask, reply);

    const struct json *exchange =
        JSON_OBJECT(arena, { "method", json_get(request, "method") }, { "params", params },
                    { "result", json_get(reply, "result") }, { "error", json_get(reply, "error") });

    if (text_equal(method, "ping"))
        return;
    if (scribe->recording) {
        run_note(&scribe->run, "exchange", exchange);
        return;
    }
    if (text_equal(method, "tools/list")) {
        if (!json_get(params, "cursor"))
            scribe->tools = (struct json_builder){ 0 };
        mcp_add_tools(arena, &scribe->tools, json_get(reply, "result"));
    }
    json_build(arena, &scribe->early_exchanges, NULL, exchange);
}

static void record_call(struct scribe *scribe, const struct json *request)
{
    const struct json *arguments = JSON_AT(request, "params", "arguments");

    run_call(
        &scribe->run,
        (struct trace_call){ .uri = json_text(JSON_AT(request, "params", "name")),
                             .payload = json_is_set(arguments) ? arguments : &json_empty_object });
}

static bool hear_reply(struct scribe *scribe, const struct json *message, struct error *err)
{
    struct arena *arena = scribe->arena;
    /* The server numbers its own requests apart, so an id alone does not make a reply. */
    const struct json *request =
        json_get(message, "method") ? NULL : settle(scribe, json_get(message, "id"));
    const struct json *reply = request ? json_copy(arena, message) : NULL;

    if (request && is_call(request)) {
        scribe->answer = mcp_answer(arena, reply);
        record_call(scribe, request);
    } else if (request) {
        note_exchange(scribe, request, reply);
    }
    return !scribe->run.broken || run_finish(&scribe->run, err);
}

static bool hear(struct scribe *scribe, const char *line, size_t size,
                 bool (*hear_one)(struct scribe *, const struct json *, struct error *),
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
        json_explain(line + mark, &stop, &scribe->cause);
        scribe->lost = true;
        scribe->unanswered = scribe->request_count = 0;
    }
    JSON_EACH (it, json_is(parsed, JSON_OBJECT) ? json_single(&scratch, parsed) : parsed)
        ok = ok && hear_one(scribe, it.value, err);
    arena_release(&scratch);
    return ok;
}

bool scribe_hear_client(struct scribe *scribe, const char *line, size_t size, struct error *err)
{
    return scribe->lost || hear(scribe, line, size, hear_request, err);
}

bool scribe_hear_server(struct scribe *scribe, const char *line, size_t size, struct error *err)
{
    return scribe->lost || hear(scribe, line, size, hear_reply, err);
}

static const struct json *first_unanswered_call(const struct scribe *scribe)
{
    for (size_t i = 0; i < scribe->request_count; i++) {
        if (is_call(scribe->pending[i]))
            return scribe->pending[i];
    }
    return NULL;
}

bool scribe_finish(struct scribe *scribe, bool server_failed, struct error *err)
{
    const struct json *unanswered = first_unanswered_call(scribe);
    bool ok = true;

    if (scribe->lost) {
        ok = bad_input(err,
                       "a message was passed on but could not be recorded, so the trace stops "
                       "before it: %s",
                       scribe->cause.message);
    } else if (scribe->recording && unanswered) {
        scribe->answer = NULL;
        record_call(scribe, unanswered);
    } else if (scribe->recording && !server_failed) {
        ok = run_finish(&scribe->run, err);
    }
    trace_stream_close(&scribe->stream);
    buffer_release(&scribe->bytes);
    return ok;
}

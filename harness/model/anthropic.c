/* Anthropic's messages. */
#include "base/json/edit.h"
#include "base/json/write.h"
#include "model/api.h"
#include "trace/trace.h"
#include "world/tool_forms.h"

/* The API has no default. Thinking spends the same budget, so this leaves room for it. */
#define DEFAULT_MAX_TOKENS 8192

static void open_messages(struct conversation *conversation, const char *system,
                          const struct toolbox *toolbox)
{
    struct arena *arena = conversation->arena;

    if (!conversation->model->max_tokens)
        conversation_set(conversation, "max_tokens", json_size(arena, DEFAULT_MAX_TOKENS));
    if (system)
        conversation_set(conversation, "system", json_string(arena, system));
    if (toolbox)
        conversation_set(conversation, "tools", tools_for_anthropic(arena, toolbox));
}

/* Returns the block as it is sent back, where its input has to be an object. */
static const struct json *read_call(struct conversation *conversation, struct reply *reply,
                                    const struct json *block)
{
    struct arena *arena = conversation->arena;
    const struct tool_call *call =
        reply_add_call(conversation, reply, json_get_text(block, "id"),
                       json_get_text(block, "name"), json_get(block, "input"));

    block = json_with(arena, block, "id", json_string(arena, call->id));
    return json_with(arena, block, "input", call->fault ? &json_empty_object : call->arguments);
}

/* Unlike OpenAI's, this API's count of input leaves out what went to or came from its cache. */
static const struct json *read_usage(struct arena *arena, const struct json *usage)
{
    const struct json *fresh = known_amount(json_get(usage, "input_tokens"));
    const struct json *written = known_amount(json_get(usage, "cache_creation_input_tokens"));
    const struct json *cached = known_amount(json_get(usage, "cache_read_input_tokens"));
    const double input = json_to_double(fresh) + json_to_double(written) + json_to_double(cached);

    return JSON_OBJECT(arena, { "input_tokens", fresh ? json_number(arena, input) : NULL },
                       { "cached_tokens", cached },
                       { "output_tokens", known_amount(json_get(usage, "output_tokens")) });
}

static bool read_message(struct conversation *conversation, const struct json *body,
                         struct reply *reply)
{
    struct arena *arena = conversation->arena;
    const struct json *content = json_get(body, "content");
    struct json_builder echoed = { 0 };

    if (!json_is(content, JSON_ARRAY))
        return false;
    JSON_EACH (it, content) {
        const bool is_call = text_equal(json_get_text(it.value, "type"), "tool_use");

        json_build(arena, &echoed, NULL,
                   is_call ? read_call(conversation, reply, it.value) : it.value);
    }
    reply->message = JSON_OBJECT(arena, { "role", json_string(arena, "assistant") },
                                 { "content", json_built_array(arena, echoed) });
    reply->text = text_of_blocks(arena, content, "text");
    reply->reasoning = text_of_blocks(arena, content, "thinking");
    reply->stop = json_get_text(body, "stop_reason");
    reply->usage = read_usage(arena, json_get(body, "usage"));
    return true;
}

static const struct json *content_of(struct arena *arena, const struct tool_call *call)
{
    const struct json *text = json_string(arena, json_to_text(arena, call->result));

    if (!call->images)
        return text;

    const struct json *blocks = json_single(
        arena, JSON_OBJECT(arena, { "type", json_string(arena, "text") }, { "text", text }));
    JSON_EACH (it, call->images) {
        const struct json *source = JSON_OBJECT(arena, { "type", json_string(arena, "base64") },
                                                { "media_type", json_get(it.value, "mimeType") },
                                                { "data", json_get(it.value, "data") });

        blocks = json_append(
            arena, blocks,
            JSON_OBJECT(arena, { "type", json_string(arena, "image") }, { "source", source }));
    }
    return blocks;
}

static void add_results(struct conversation *conversation, const struct reply *reply)
{
    struct arena *arena = conversation->arena;
    struct json_builder blocks = { 0 };

    for (size_t i = 0; i < reply->call_count; i++) {
        const struct tool_call *call = &reply->calls[i];

        json_build(arena, &blocks, NULL,
                   JSON_OBJECT(arena, { "type", json_string(arena, "tool_result") },
                               { "tool_use_id", json_string(arena, call->id) },
                               { "content", content_of(arena, call) },
                               { "is_error", result_is_ok(call->result) ? NULL : &json_true }));
    }
    if (blocks.count > 0)
        conversation_say(conversation, "user", json_built_array(arena, blocks));
}

const struct api anthropic_api = {
    .path = "/v1/messages",
    .key_lead = "x-api-key: ",
    /* The later version refuses a temperature outright. */
    .version_header = "anthropic-version: 2023-06-01",
    .open = open_messages,
    .read = read_message,
    .add_results = add_results,
};

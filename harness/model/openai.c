/* OpenAI's chat completions, and the servers that are more or less compatible with them. */
#include "base/json/edit.h"
#include "base/json/pointer.h"
#include "base/json/write.h"
#include "model/api.h"
#include "world/tool_forms.h"

static void open_chat(struct conversation *conversation, const char *system,
                      const struct toolbox *toolbox)
{
    if (system)
        conversation_say(conversation, "system", json_string(conversation->arena, system));
    if (!toolbox)
        return;
    conversation_set(conversation, "tools", tools_for_openai(conversation->arena, toolbox));
    /* Elsewhere this is the default, and some reasoning models refuse to be told it. */
    if (conversation->model->may_be_llama_cpp)
        conversation_set(conversation, "parallel_tool_calls", &json_true);
}

/* Returns the call as it is sent back: with all that it came with, such as Gemini's signature, and
 * changed only where the server would refuse its own words. */
static const struct json *read_call(struct conversation *conversation, struct reply *reply,
                                    const struct json *written)
{
    struct arena *arena = conversation->arena;
    const struct json *function = json_get(written, "function");
    const struct json *arguments = json_get(function, "arguments");
    const struct tool_call *call = reply_add_call(conversation, reply, json_get_text(written, "id"),
                                                  json_get_text(function, "name"), arguments);

    if (text_is_blank(json_text(arguments)))
        function = json_with(arena, function, "arguments",
                             json_string(arena, json_to_text(arena, call->arguments)));
    if (!json_is_set(json_get(written, "type")))
        written = json_with(arena, written, "type", json_string(arena, "function"));
    written = json_with(arena, written, "id", json_string(arena, call->id));
    return json_with(arena, written, "function", function);
}

static const struct json *read_usage(struct arena *arena, const struct json *usage)
{
    return JSON_OBJECT(
        arena, { "input_tokens", known_amount(json_get(usage, "prompt_tokens")) },
        { "cached_tokens", known_amount(JSON_AT(usage, "prompt_tokens_details", "cached_tokens")) },
        { "output_tokens", known_amount(json_get(usage, "completion_tokens")) },
        { "cost", known_amount(json_get(usage, "cost")) });
}

static bool read_completion(struct conversation *conversation, const struct json *body,
                            struct reply *reply)
{
    struct arena *arena = conversation->arena;
    const struct json *choice = JSON_AT(body, "choices", "0");
    const struct json *message = json_get(choice, "message");
    const struct json *calls = json_get(message, "tool_calls");
    struct json_builder echoed = { 0 };

    if (!json_is(message, JSON_OBJECT) || message->count == 0 ||
        (json_is_set(calls) && !json_is(calls, JSON_ARRAY)))
        return false;
    JSON_EACH (it, calls) {
        if (!json_is(json_get(it.value, "function"), JSON_OBJECT))
            return false;
        json_build(arena, &echoed, NULL, read_call(conversation, reply, it.value));
    }
    if (echoed.count > 0)
        message = json_with(arena, message, "tool_calls", json_built_array(arena, echoed));
    reply->message = json_with(arena, message, "role", json_string(arena, "assistant"));
    reply->text = text_of_blocks(arena, json_get(message, "content"), "text");
    if (!*reply->text)
        reply->text = json_get_text(message, "refusal");
    reply->reasoning =
        json_text_or(json_get(message, "reasoning_content"), json_get_text(message, "reasoning"));
    reply->stop = json_get_text(choice, "finish_reason");
    reply->usage = read_usage(arena, json_get(body, "usage"));
    return true;
}

static void add_images(struct arena *arena, struct json_builder *parts,
                       const struct tool_call *call)
{
    const char *caption = arena_printf(arena, "From %s, call %s:", call->name, call->id);

    json_build(arena, parts, NULL,
               JSON_OBJECT(arena, { "type", json_string(arena, "text") },
                           { "text", json_string(arena, caption) }));
    JSON_EACH (it, call->images) {
        const char *url =
            arena_printf(arena, "data:%s;base64,%s", json_get_text(it.value, "mimeType"),
                         json_get_text(it.value, "data"));

        json_build(
            arena, parts, NULL,
            JSON_OBJECT(arena, { "type", json_string(arena, "image_url") },
                        { "image_url", JSON_OBJECT(arena, { "url", json_string(arena, url) }) }));
    }
}

/* A tool's message holds only text, so pictures follow the last one as the user's. */
static void add_results(struct conversation *conversation, const struct reply *reply)
{
    struct arena *arena = conversation->arena;
    struct json_builder pictures = { 0 };

    for (size_t i = 0; i < reply->call_count; i++) {
        const struct tool_call *call = &reply->calls[i];

        conversation_add(
            conversation,
            JSON_OBJECT(arena, { "role", json_string(arena, "tool") },
                        { "tool_call_id", json_string(arena, call->id) },
                        { "content", json_string(arena, json_to_text(arena, call->result)) }));
        if (call->images)
            add_images(arena, &pictures, call);
    }
    if (pictures.count > 0)
        conversation_say(conversation, "user", json_built_array(arena, pictures));
}

const struct api openai_api = {
    .path = "/chat/completions",
    .key_lead = "Authorization: Bearer ",
    .open = open_chat,
    .read = read_completion,
    .add_results = add_results,
};

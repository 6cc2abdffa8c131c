#include "model/api.h"

#include "base/json/edit.h"
#include "base/json/parse.h"

void conversation_set(struct conversation *conversation, const char *field,
                      const struct json *value)
{
    conversation->request =
        value ? json_with(conversation->arena, conversation->request, field, value)
              : json_without(conversation->arena, conversation->request, field);
}

void conversation_add(struct conversation *conversation, const struct json *message)
{
    conversation_set(
        conversation, "messages",
        json_append(conversation->arena, json_get(conversation->request, "messages"), message));
}

void conversation_say(struct conversation *conversation, const char *role,
                      const struct json *content)
{
    struct arena *arena = conversation->arena;

    conversation_add(conversation, JSON_OBJECT(arena, { "role", json_string(arena, role) },
                                               { "content", content }));
}

static void read_arguments(struct arena *arena, struct tool_call *call)
{
    const struct json *value = call->arguments;
    struct error err;

    if (json_is(value, JSON_STRING) && text_is_blank(value->text)) {
        value = NULL;
    } else if (json_is(value, JSON_STRING)) {
        value = json_parse(arena, value->text, strlen(value->text), JSON_STRICT, &err);
        if (!value) {
            call->fault = arena_printf(arena, "the arguments are not valid JSON: %s", err.message);
            return;
        }
    }
    if (json_is_set(value) && !json_is(value, JSON_OBJECT))
        call->fault =
            arena_printf(arena, "the arguments must be an object, not %s", json_type_name(value));
    else
        call->arguments = json_is_set(value) ? value : &json_empty_object;
}

const struct tool_call *reply_add_call(struct conversation *conversation, struct reply *reply,
                                       const char *id, const char *name,
                                       const struct json *arguments)
{
    struct arena *arena = conversation->arena;
    struct table *used = &conversation->call_ids;
    struct tool_call *call = ARENA_PUSH(arena, reply->calls, reply->call_count);

    for (size_t number = used->count; !*id || table_find(used, id); number++)
        id = text_numbered(arena, "call_fresh_", number);
    table_at(arena, used, id);
    *call = (struct tool_call){ .id = id, .name = name, .arguments = arguments };
    read_arguments(arena, call);
    return call;
}

const char *text_of_blocks(struct arena *arena, const struct json *content, const char *type)
{
    struct buffer text = { 0 };

    buffer_add_text(&text, json_text(content));
    JSON_EACH (it, content) {
        if (text_equal(json_get_text(it.value, "type"), type))
            buffer_add_text(&text, json_get_text(it.value, type));
    }
    return buffer_finish(&text, arena);
}

const struct json *known_amount(const struct json *value)
{
    const double amount = json_to_double(value);

    /* The upper bound keeps any sum of them finite. */
    return json_is(value, JSON_NUMBER) && amount >= 0 && amount < 1e15 ? value : NULL;
}

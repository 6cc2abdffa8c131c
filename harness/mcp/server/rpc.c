#include "mcp/server/rpc.h"

#include <math.h>

#include "base/json/parse.h"
#include "base/json/write.h"

struct rpc_reply rpc_error(struct arena *arena, enum rpc_code code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const char *message = arena_vprintf(arena, format, args);
    va_end(args);
    return (struct rpc_reply){ .code = code, .message = message };
}

static bool is_integer(const struct json *value)
{
    return json_is(value, JSON_NUMBER) &&
           (value->count > 0 || (isfinite(value->number) && value->number == floor(value->number)));
}

const struct json *rpc_id(const struct json *message)
{
    const struct json *id = json_get(message, "id");

    return json_is(id, JSON_STRING) || is_integer(id) ? id : NULL;
}

void rpc_write(struct buffer *out, const struct json *id, struct rpc_reply reply)
{
    buffer_add_text(out, "{\"jsonrpc\":\"2.0\"");
    /* JSON-RPC would send null for an unknown id, but MCP forbids that and its SDK throws. */
    if (id) {
        buffer_add_text(out, ",\"id\":");
        json_write(out, id);
    }
    if (reply.code == RPC_FINE) {
        buffer_add_text(out, ",\"result\":");
        json_write(out, reply.result);
    } else {
        buffer_printf(out, ",\"error\":{\"code\":%d,\"message\":", reply.code);
        json_write_text(out, reply.message);
        if (reply.data) {
            buffer_add_text(out, ",\"data\":");
            json_write(out, reply.data);
        }
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, '}');
}

const struct json *rpc_parse(struct arena *arena, const char *text, size_t size, struct buffer *out)
{
    struct error err;
    const struct json *message = json_parse(arena, text, size, JSON_STRICT, &err);

    if (!message)
        rpc_write(out, NULL, rpc_error(arena, RPC_BAD_JSON, "%s", err.message));
    return message;
}

static const char *flaw_of(const struct json *message)
{
    if (!json_is(message, JSON_OBJECT))
        return "a message is a JSON object";
    if (!text_equal(json_get_text(message, "jsonrpc"), "2.0"))
        return "a message needs \"jsonrpc\": \"2.0\"";
    if (!json_is(json_get(message, "method"), JSON_STRING))
        return "a request needs a `method`, as a string";
    if (!rpc_id(message) && json_get(message, "id"))
        return "an `id` is a string or an integer";
    return NULL;
}

static enum rpc_code serve_one(struct arena *arena, const struct rpc_service *service,
                               const struct json *message, bool in_batch, struct buffer *out)
{
    const struct rpc_request request = { rpc_id(message), json_get_text(message, "method"),
                                         json_get(message, "params"), in_batch };
    const char *flaw = flaw_of(message);
    struct rpc_reply reply;

    /* To answer a response, even a bad one, could keep two programs talking for ever. */
    if (flaw && !json_get(message, "method") &&
        (json_get(message, "result") || json_get(message, "error")))
        return RPC_FINE;
    if (flaw)
        reply = rpc_error(arena, RPC_BAD_REQUEST, "%s", flaw);
    else if (!request.id)
        return RPC_FINE;
    else if (json_is_set(request.params) && request.params->type != JSON_OBJECT)
        reply = rpc_error(arena, RPC_BAD_PARAMS, "`params` is an object, not %s",
                          json_type_name(request.params));
    else
        reply = service->answer(service->context, arena, &request);
    rpc_write(out, request.id, reply);
    return reply.code;
}

static void serve_batch(struct arena *arena, const struct rpc_service *service,
                        const struct json *batch, struct buffer *out)
{
    const size_t start = out->size;

    JSON_EACH (it, batch) {
        const size_t before = out->size;

        buffer_add_char(out, before == start ? '[' : ',');
        serve_one(arena, service, it.value, true, out);
        if (out->size == before + 1)
            out->size = before;
    }
    if (out->size > start)
        buffer_add_char(out, ']');
}

enum rpc_code rpc_serve(struct arena *arena, const struct rpc_service *service,
                        const struct json *message, struct buffer *out)
{
    if (!json_is(message, JSON_ARRAY))
        return serve_one(arena, service, message, false, out);
    if (service->takes_batches && message->count > 0 && message->count <= LIMIT_BATCH_MESSAGES) {
        serve_batch(arena, service, message, out);
        return RPC_FINE;
    }
    rpc_write(out, NULL,
              service->takes_batches
                  ? rpc_error(arena, RPC_BAD_REQUEST, "a batch has from 1 to %zu messages",
                              LIMIT_BATCH_MESSAGES)
                  : rpc_error(arena, RPC_BAD_REQUEST,
                              "only revision 2025-03-26 has batches; send each message alone"));
    return RPC_BAD_REQUEST;
}

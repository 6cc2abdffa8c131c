/* The two shapes in which models are asked: OpenAI's chat completions and Anthropic's messages. */
#pragma once

#include "base/table.h"
#include "model/model.h"
#include "os/http.h"
#include "world/toolbox.h"

/* One run's exchange with a model. Messages are only ever added, because some models bind their
 * reasoning to all that came before it. */
struct conversation {
    struct arena *arena;
    const struct model *model;
    struct http_client *client;
    const struct json *request; /* The next one, whole. */
    struct table call_ids;
    bool hopeless;   /* It failed in a way in which every other would too. */
    bool overflowed; /* It failed because it no longer fits in the model's context. */
};

struct tool_call {
    const char *id;
    const char *name;
    const struct json *arguments; /* As they were written, if there is a `fault`. */
    const char *fault;            /* Why they cannot be used, or NULL. */

    /* The caller fills these in. */
    const struct json *result;
    const struct json *images; /* MCP's image blocks, or NULL. */
};

struct reply {
    const struct json *message; /* To be sent back. */
    const char *text;
    const char *reasoning;
    struct tool_call *calls;
    size_t call_count;
    const char *stop;         /* In the API's own word; "" if it gave none. */
    const struct json *usage; /* As report/replies.h describes it. */
};

struct api {
    const char *path;
    const char *key_lead;
    const char *version_header;

    /* Adds to the request what only this API has. `system` and `toolbox` may be NULL. */
    void (*open)(struct conversation *conversation, const char *system,
                 const struct toolbox *toolbox);
    /* False if the body is not a reply at all. */
    bool (*read)(struct conversation *conversation, const struct json *body, struct reply *reply);
    void (*add_results)(struct conversation *conversation, const struct reply *reply);
};

extern const struct api openai_api, anthropic_api;

/* A NULL value takes the field away. */
void conversation_set(struct conversation *conversation, const char *field,
                      const struct json *value);
void conversation_add(struct conversation *conversation, const struct json *message);
void conversation_say(struct conversation *conversation, const char *role,
                      const struct json *content);

/* Adds a call to the reply. It gets a fresh id if its own is missing or was used before. */
const struct tool_call *reply_add_call(struct conversation *conversation, struct reply *reply,
                                       const char *id, const char *name,
                                       const struct json *arguments);

/* A string itself; or, of a list of blocks, the fields named `type` in those of that type. */
const char *text_of_blocks(struct arena *arena, const struct json *content, const char *type);

/* The value if it is a number and not negative; otherwise NULL, for unknown. */
const struct json *known_amount(const struct json *value);

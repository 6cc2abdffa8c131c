/* Asking a model, with bounded retries. */
#pragma once

#include "model/api.h"

/* Makes the first request of a conversation that has its arena, model and client. `system` and
 * `toolbox` may be NULL. */
void conversation_open(struct conversation *conversation, const char *system, const char *prompt,
                       const struct toolbox *toolbox);

/* Sends the request, and adds the reply to the conversation. A failure is exit 3. */
bool conversation_ask(struct conversation *conversation, struct reply *reply, struct error *err);

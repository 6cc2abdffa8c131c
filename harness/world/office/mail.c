/* The inbox, the one draft, and sent mail. */
#include "base/json/edit.h"
#include "world/office/office.h"

static const struct json *refuse_no_draft(struct call *call)
{
    return refusal(call->arena, CODE_PRECONDITION,
                   "there is no draft; call email://office/message/command/compose first");
}

static const struct json *mail_compose(struct call *call)
{
    const struct json *subject = call_value(call, "subject");

    state_set(call->editor, POINTER("email", "draft"),
              json_with(call->arena, call->arguments, "attachments", &json_empty_array));

    const struct json *window = office_open_window(call, "email", subject);
    return REPLY(call,
                 { "draft", JSON_OBJECT(call->arena, { "subject", subject },
                                        { "to", call_value(call, "to") }) },
                 { "window", window });
}

static const struct json *mail_attach(struct call *call)
{
    const struct json *path = call_value(call, "path");
    const struct json *content = STATE(call, "files", path->text);

    if (!json_is_set(STATE(call, "email", "draft")))
        return refuse_no_draft(call);
    if (!content)
        return office_refuse_file(call, path->text);
    state_append(call->editor, POINTER("email", "draft", "attachments"),
                 JSON_OBJECT(call->arena, { "content", content }, { "path", path }));
    return REPLY(call, { "attached", path });
}

static const struct json *mail_send(struct call *call)
{
    const struct json *draft = STATE(call, "email", "draft");

    if (!json_is_set(draft))
        return refuse_no_draft(call);

    const struct json *id = office_next_id(call, "sent");
    state_append(call->editor, POINTER("email", "sent"), json_with(call->arena, draft, "id", id));
    state_set(call->editor, POINTER("email", "draft"), &json_null);
    return REPLY(
        call, { "attachments", json_size(call->arena, json_count(json_get(draft, "attachments"))) },
        { "sent", id }, { "to", json_get(draft, "to") });
}

static const struct json *inbox_list(struct call *call)
{
    const struct json *inbox = STATE(call, "email", "inbox");

    return REPLY(call, { "count", json_size(call->arena, inbox->count) }, { "inbox", inbox });
}

static bool mentions(struct arena *arena, const struct json *mail, const char *folded)
{
    static const char *const fields[] = { "from", "subject", "body" };

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strstr(text_fold_fixed(arena, json_get_text(mail, fields[i])), folded))
            return true;
    }
    return false;
}

static const struct json *inbox_search(struct call *call)
{
    const char *sought = text_fold_fixed(call->arena, call_arg(call, "q"));
    struct json_builder hits = { 0 };

    JSON_EACH (it, STATE(call, "email", "inbox")) {
        if (mentions(call->arena, it.value, sought))
            json_build(call->arena, &hits, NULL, it.value);
    }
    return REPLY(call, { "count", json_size(call->arena, hits.count) },
                 { "hits", json_built_array(call->arena, hits) });
}

const struct route office_mail_routes[] = {
    { .uri = "email://office/message/command/compose",
      .about = "Write a draft. There is only one, so this replaces any that was not sent. It opens "
               "an email window, which takes the next id. Send every draft that you write.",
      .args = { { "to", ARG_TEXT, "One address, or several with commas between them." },
                { "subject", ARG_TEXT, "The subject line." },
                { "body", ARG_TEXT, "The text of the mail." } },
      .returns = "{draft: {to, subject}, window}",
      .handle = mail_compose },
    { .uri = "email://office/message/command/attach",
      .about = "Attach a file, as it is now, to the draft. Write the file and compose first. Each "
               "call adds one attachment.",
      .args = { { "path", ARG_PATH, "The path of a file that exists, such as notes/a.txt." } },
      .returns = "{attached}",
      .handle = mail_attach },
    { .uri = "email://office/message/command/send",
      .about = "Send the draft, which is then gone. The mail takes the next id, such as sent2.",
      .returns = "{sent, to, attachments: number}",
      .handle = mail_send },
    { .uri = "email://office/inbox/query/list",
      .about = "List the mails in the inbox, with their text.",
      .returns = "{inbox: [{id, from, subject, body}], count: number}",
      .handle = inbox_list },
    { .uri = "email://office/inbox/query/search",
      .about = "Find the mails in the inbox whose sender, subject or body holds some text.",
      .args = { { "q", ARG_TEXT, "The exact text to find, in any letter case; no operators." } },
      .returns = "{hits: [{id, from, subject, body}], count: number}",
      .handle = inbox_search },
    { 0 },
};

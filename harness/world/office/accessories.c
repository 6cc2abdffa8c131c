/* Files, the clipboard, the calendar, OCR and notifications. */
#include "world/common.h"
#include "world/office/office.h"

const struct json *office_refuse_file(struct call *call, const char *path)
{
    return refusal(call->arena, CODE_NOT_FOUND,
                   "no file %s; write it first, or find it with fs://office/dir/query/list",
                   text_quote(call->arena, path));
}

static const struct json *file_write(struct call *call)
{
    const struct json *content = call_value(call, "content");

    state_set(call->editor, POINTER("files", call_arg(call, "path")), content);
    return REPLY(call, { "bytes", content_bytes(call, content) },
                 { "wrote", call_value(call, "path") });
}

static const struct json *file_read(struct call *call)
{
    const struct json *path = call_value(call, "path");
    const struct json *content = STATE(call, "files", path->text);

    if (!content)
        return office_refuse_file(call, path->text);
    return REPLY(call, { "content", content }, { "path", path });
}

static const struct json *file_copy(struct call *call)
{
    const struct json *source = call_value(call, "src");
    const struct json *content = STATE(call, "files", source->text);

    if (!content)
        return office_refuse_file(call, source->text);
    state_set(call->editor, POINTER("files", call_arg(call, "dst")), content);
    return REPLY(call, { "copied", source }, { "to", call_value(call, "dst") });
}

static const struct json *folder_list(struct call *call)
{
    const struct json *folder = call_value(call, "dir");
    const char *prefix = *folder->text ? arena_printf(call->arena, "%s/", folder->text) : "";
    struct json_cursor file = { .container = STATE(call, "files") };
    struct texts paths = { 0 };

    /* Paths are in order, so those below a folder are together. */
    json_find(file.container, prefix, &file.index);
    for (; json_cursor_load(&file) && text_starts(file.key, prefix); file.index++)
        texts_add(call->arena, &paths, file.key);
    return REPLY(call, { "count", json_size(call->arena, paths.count) }, { "dir", folder },
                 { "files", json_strings(call->arena, paths) });
}

static const struct json *event_create(struct call *call)
{
    const struct json *id = office_next_id(call, "ev");
    const struct json *title = call_value(call, "title");

    state_append(call->editor, POINTER("calendar"),
                 JSON_OBJECT(call->arena, { "id", id },
                             { "invitees", json_string(call->arena, call_arg(call, "invitees")) },
                             { "title", title }, { "when", call_value(call, "when") }));
    return REPLY(call, { "event", id }, { "title", title });
}

static const struct json *event_list(struct call *call)
{
    const struct json *events = STATE(call, "calendar");

    return REPLY(call, { "count", json_size(call->arena, events->count) }, { "events", events });
}

static const struct json *image_ocr(struct call *call)
{
    const struct json *refused = NULL;
    const struct json *text = find_image(call, &refused);

    return text ? REPLY(call, { "image", call_value(call, "image") }, { "text", text }) : refused;
}

static const struct json *notify(struct call *call)
{
    const struct json *id = office_next_id(call, "n");
    const struct json *message = call_value(call, "message");

    state_append(call->editor, POINTER("notifications"),
                 JSON_OBJECT(call->arena, { "id", id }, { "message", message }));
    return REPLY(call, { "id", id }, { "notified", message });
}

const struct route office_accessory_routes[] = {
    { .uri = "fs://office/file/command/write",
      .about = "Write a text file, replacing any file at that path.",
      .args = { { "path", ARG_PATH, ABOUT_PATH },
                { "content", ARG_TEXT, "The whole text of the file." } },
      .returns = "{wrote, bytes: number}",
      .handle = file_write },
    { .uri = "fs://office/file/query/read",
      .about = "Read a file that exists.",
      .args = { { "path", ARG_PATH, ABOUT_PATH } },
      .returns = "{path, content}",
      .handle = file_read },
    { .uri = "fs://office/dir/query/list",
      .about = "List the whole paths of all the files below a folder, at any depth; perhaps none.",
      .args = { { "dir", ARG_FOLDER, "A folder, such as notes; / lists everything." } },
      .returns = "{dir, files: [text], count: number}",
      .handle = folder_list },
    { .uri = "fs://office/file/command/copy",
      .about = "Copy one file, as it is now, replacing any file at the new path.",
      .args = { { "src", ARG_PATH, "The path of a file that exists." },
                { "dst", ARG_PATH, "The whole path of the copy, with its file name." } },
      .returns = "{copied, to}",
      .handle = file_copy },
    { .uri = "clipboard://office/buffer/command/copy",
      .about = "Put text on the clipboard, replacing what it held.",
      .args = { { "text", ARG_TEXT, "What to put on the clipboard." } },
      .returns = "{copied: number}",
      .handle = clipboard_write },
    { .uri = "clipboard://office/buffer/query/paste",
      .about = "Read the clipboard. This types nothing and changes nothing.",
      .returns = "{text}",
      .handle = clipboard_read },
    { .uri = "calendar://office/event/command/create",
      .about = "Put an event in the calendar. It sends no mail, and cannot be changed or removed. "
               "It takes the next id, such as ev1.",
      .args = { { "title", ARG_TEXT, "What the event is." },
                { "when", ARG_TEXT, "Its start, as YYYY-MM-DD HH:MM on the 24-hour clock." },
                { "invitees", ARG_OPTIONAL, "One address, or several with commas between them." } },
      .returns = "{event, title}",
      .handle = event_create },
    { .uri = "calendar://office/event/query/list",
      .about = "List the events in the calendar.",
      .returns = "{events: [{id, title, when, invitees}], count: number}",
      .handle = event_list },
    { .uri = "screen://office/ocr/query/text",
      .about = "Read an image file by OCR.",
      .args = { { "image", ARG_TEXT, "The image's name, such as invoice.png." } },
      .returns = "{image, text}",
      .handle = image_ocr },
    { .uri = "notify://office/desktop/command/send",
      .about = "Show a notification to the user. It takes the next id, such as n4.",
      .args = { { "message", ARG_TEXT, "The text to show." } },
      .returns = "{notified, id}",
      .handle = notify },
    { 0 },
};

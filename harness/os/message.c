#include "os/message.h"

#include <errno.h>
#include <unistd.h>

#include "base/json/edit.h"
#include "base/json/parse.h"
#include "base/json/write.h"
#include "base/limits.h"

#define READ_BYTES ((size_t)256 * 1024)

void message_write(struct buffer *out, struct arena *arena, const struct json *fields,
                   const void *bytes, size_t size)
{
    json_write(out, size ? json_with(arena, fields, "size", json_size(arena, size)) : fields);
    buffer_add_char(out, '\n');
    buffer_add(out, bytes, size);
}

bool inbox_fill(struct inbox *inbox, int fd)
{
    struct buffer *received = &inbox->received;

    if (inbox->taken > 0) {
        received->size -= inbox->taken;
        memmove(received->data, received->data + inbox->taken, received->size);
        inbox->taken = 0;
    }

    const ssize_t got = read(fd, buffer_room(received, READ_BYTES), READ_BYTES);
    if (got > 0)
        received->size += (size_t)got;
    else if (got == 0 || (errno != EAGAIN && errno != EINTR))
        inbox->ended = true;
    return got > 0;
}

bool inbox_take(struct inbox *inbox, struct arena *arena, struct message *message)
{
    const size_t waiting = inbox->received.size - inbox->taken;
    char *line = waiting > inbox->wanted ? inbox->received.data + inbox->taken : NULL;
    char *feed = line ? memchr(line, '\n', waiting) : NULL;
    struct error unused;

    if (!feed) {
        inbox->ended |= line && waiting > LIMIT_TEXT_BYTES;
        return false;
    }

    const size_t length = (size_t)(feed - line);
    *message =
        (struct message){ json_parse(arena, line, length, JSON_MENDING, &unused), feed + 1, 0 };
    message->size = json_get_count(message->fields, "size");
    if (!message->fields || message->size > LIMIT_STEP_BYTES) {
        inbox->ended = true;
        return false;
    }
    if (waiting <= length + message->size) {
        inbox->wanted = length + message->size;
        return false;
    }
    inbox->wanted = 0;
    inbox->taken += length + 1 + message->size;
    return true;
}

void inbox_release(struct inbox *inbox)
{
    buffer_release(&inbox->received);
    *inbox = (struct inbox){ 0 };
}

#include "drivers/remote/held.h"

static void forget(struct buffer *keys, uint32_t keysym)
{
    for (size_t at = 0; at < keys->size; at += sizeof keysym) {
        if (memcmp(keys->data + at, &keysym, sizeof keysym) == 0) {
            keys->size -= sizeof keysym;
            memmove(keys->data + at, keys->data + at + sizeof keysym, keys->size - at);
            return;
        }
    }
}

void held_note(struct held *held, struct inputs sent)
{
    for (size_t i = 0; i < sent.count; i++) {
        const struct input *input = &sent.items[i];

        if (!input->keysym) {
            held->pointer = *input;
            continue;
        }
        forget(&held->keys, input->keysym);
        if (input->down)
            buffer_add(&held->keys, &input->keysym, sizeof input->keysym);
    }
}

struct inputs held_releases(struct arena *arena, const struct held *held)
{
    struct inputs releases = { 0 };
    uint32_t keysym;

    if (held->pointer.buttons)
        inputs_add_pointer(arena, &releases, held->pointer.x, held->pointer.y, 0);
    for (size_t end = held->keys.size; end > 0; end -= sizeof keysym) {
        memcpy(&keysym, held->keys.data + end - sizeof keysym, sizeof keysym);
        inputs_add_key(arena, &releases, keysym, false);
    }
    return releases;
}

void held_release(struct held *held)
{
    buffer_release(&held->keys);
}

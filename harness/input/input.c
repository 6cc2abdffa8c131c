#include "input/input.h"

void inputs_add_key(struct arena *arena, struct inputs *inputs, uint32_t keysym, bool down)
{
    *ARENA_PUSH(arena, inputs->items, inputs->count) =
        (struct input){ .keysym = keysym, .down = down };
}

void inputs_add_pointer(struct arena *arena, struct inputs *inputs, unsigned x, unsigned y,
                        unsigned buttons)
{
    *ARENA_PUSH(arena, inputs->items, inputs->count) =
        (struct input){ .x = x, .y = y, .buttons = buttons };
}

const struct json *inputs_to_json(struct arena *arena, struct inputs inputs)
{
    struct json_builder list = { 0 };

    for (size_t i = 0; i < inputs.count; i++) {
        const struct input *input = &inputs.items[i];
        struct json_builder item = { 0 };

        json_build(arena, &item, NULL, json_size(arena, input->keysym ? input->keysym : input->x));
        json_build(arena, &item, NULL, json_size(arena, input->keysym ? input->down : input->y));
        if (!input->keysym)
            json_build(arena, &item, NULL, json_size(arena, input->buttons));
        json_build(arena, &list, NULL, json_built_array(arena, item));
    }
    return json_built_array(arena, list);
}

struct inputs inputs_from_json(struct arena *arena, const struct json *list)
{
    struct inputs inputs = { 0 };

    JSON_EACH (it, list) {
        size_t n[3] = { 0 };
        size_t count = 0;

        while (count < COUNT_OF(n) && json_to_count(json_at(it.value, count), &n[count]) &&
               n[count] <= UINT32_MAX)
            count++;
        if (count == 3)
            inputs_add_pointer(arena, &inputs, (unsigned)n[0], (unsigned)n[1], (unsigned)n[2]);
        else if (count == 2 && n[0] != 0)
            inputs_add_key(arena, &inputs, (uint32_t)n[0], n[1] != 0);
    }
    return inputs;
}

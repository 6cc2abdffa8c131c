#include "agent/proxy/playback.h"

#include "base/json/edit.h"
#include "engine/screenshot.h"
#include "tape/secrets.h"

/* Indexes of steps or of lines, in order. */
struct queue {
    size_t *items;
    size_t count;
};

static const char *call_key(struct arena *arena, const struct playback *playback, const char *name,
                            const struct json *arguments)
{
    toolbox_find(arena, playback->setup->toolbox, &name, &arguments);
    return arena_printf(arena, "call %s %s", name,
                        json_to_text(arena, secrets_scrub(arena, arguments)));
}

/* Who the client is makes no difference to the greeting. */
static const char *exchange_key(struct arena *arena, const char *method, const struct json *params)
{
    params = json_without(arena, params, "_meta");
    if (json_count(params) == 0 || text_equal(method, "initialize"))
        params = NULL;
    return arena_printf(arena, "request %s %s", method,
                        json_to_text(arena, secrets_scrub(arena, params)));
}

static struct queue *find_queue(const struct playback *playback, const char *key)
{
    const size_t *index = table_find(&playback->index, key);

    return index ? &playback->queues[*index] : NULL;
}

static void enqueue(struct playback *playback, const char *key, size_t item)
{
    struct queue *queue = find_queue(playback, key);

    if (!queue) {
        *table_at(playback->arena, &playback->index, key) = playback->queue_count;
        queue = ARENA_PUSH(playback->arena, playback->queues, playback->queue_count);
    }
    *ARENA_PUSH(playback->arena, queue->items, queue->count) = item;
}

bool playback_open(struct playback *playback, struct arena *arena, const struct trace *trace,
                   struct error *err)
{
    *playback = (struct playback){ .arena = arena,
                                   .trace = trace,
                                   .setup = setup_from_header(arena, trace->header, err) };
    if (!playback->setup)
        return false;
    for (size_t i = 0; i < trace->step_count; i++)
        enqueue(playback,
                call_key(arena, playback, trace->steps[i].call.uri, trace->steps[i].call.payload),
                i);
    for (size_t i = 0; i < trace->line_count; i++) {
        const struct json *fields = trace->lines[i].fields;

        if (text_equal(trace->lines[i].type, "exchange"))
            enqueue(
                playback,
                exchange_key(arena, json_get_text(fields, "method"), json_get(fields, "params")),
                i);
    }
    return true;
}

static size_t *first_unplayed(const struct playback *playback, struct playhead *playhead,
                              const struct queue *queue)
{
    if (!playhead->first) {
        playhead->first = ARENA_ARRAY(&playhead->arena, size_t, playback->queue_count);
        playhead->played = ARENA_ARRAY(&playhead->arena, bool, playback->trace->step_count);
    }
    return &playhead->first[queue - playback->queues];
}

void playhead_release(struct playhead *playhead)
{
    arena_release(&playhead->arena);
    *playhead = (struct playhead){ 0 };
}

static size_t take_step(struct playhead *playhead, const struct queue *queue, size_t *first)
{
    size_t step = queue->items[*first];

    for (size_t i = *first; i < queue->count; i++) {
        if (queue->items[i] >= playhead->position) {
            step = queue->items[i];
            playhead->position = step + 1;
            break;
        }
    }
    playhead->played[step] = true;
    while (*first < queue->count && playhead->played[queue->items[*first]])
        ++*first;
    return step;
}

const struct trace_step *playback_call(struct playback *playback, struct playhead *playhead,
                                       struct arena *arena, const char *name,
                                       const struct json *arguments, struct error *err)
{
    const struct queue *queue = find_queue(playback, call_key(arena, playback, name, arguments));
    size_t *first = queue ? first_unplayed(playback, playhead, queue) : NULL;

    if (queue && *first < queue->count)
        return &playback->trace->steps[take_step(playhead, queue, first)];
    playback->misses++;
    (void)bad_input(
        err,
        "this call of %s with %s was not recorded%s; record it with `deskproof serve "
        "-- CMD...`",
        text_quote(arena, name), json_brief(arena, secrets_scrub(arena, arguments)),
        queue ? arena_printf(arena, " again after the %zu that were played", queue->count) : "");
    return NULL;
}

const struct json *playback_exchange(struct playback *playback, struct playhead *playhead,
                                     struct arena *arena, const char *method,
                                     const struct json *params)
{
    struct queue *queue = find_queue(playback, exchange_key(arena, method, params));

    if (!queue)
        return NULL;

    size_t *first = first_unplayed(playback, playhead, queue);
    const size_t line = queue->items[*first];
    *first += *first + 1 < queue->count;
    return playback->trace->lines[line].fields;
}

const struct json *playback_result(struct arena *arena, const struct playback *playback,
                                   const struct trace_step *step)
{
    return screenshot_result(arena, playback->trace, (size_t)(step - playback->trace->steps));
}

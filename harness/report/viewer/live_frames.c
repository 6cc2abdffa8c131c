#include "report/viewer/live_frames.h"

#include "desktop/wire_replay/player.h"

#define DIVERGED "The packets do not replay to the recorded screen, as when a trace is redacted."

struct playback {
    const struct timeline *timeline;
    struct image_cache *images;
    struct player player;
    struct picture picture;
    const char *missing; /* Once set, the connection is followed no further. */
};

bool step_matters(const struct timeline *timeline, size_t step)
{
    return timeline_step(timeline, step)->failure_count > 0 ||
           step == trace_last_step(timeline->trace) ||
           json_get(timeline->trace->steps[step].result, "picture");
}

static const struct json *answer_of(const struct trace_line *line)
{
    return json_get(line->fields, "answer");
}

static const struct json *look(struct playback *playback, const struct trace_line *line)
{
    struct arena *arena = playback->timeline->arena;
    const struct json *answer = answer_of(line);
    const struct json *request = json_get(line->fields, "request");
    const bool is_part = json_get(request, "region") || json_get(request, "damage");
    const struct json *recorded = is_part ? NULL : json_get(answer, "picture");
    struct message reply = { 0 };
    struct error why;

    if (!player_look(&playback->player, JSON_OBJECT(arena, { "op", json_string(arena, "frame") }),
                     answer, &reply, &why) ||
        !frame_apply(&reply, &playback->picture)) {
        playback->missing =
            why.status == STATUS_SURROUNDINGS
                ? "The driver failed on this machine, so the packets give no picture."
                : DIVERGED;
        return NULL;
    }

    const struct json *identity = picture_to_json(arena, &playback->picture);
    if (recorded && !json_equal(recorded, identity)) {
        playback->missing = DIVERGED;
        return NULL;
    }
    return images_add(playback->images, identity, &playback->picture);
}

static bool is_connected(const struct trace_line *line)
{
    return text_equal(json_get_text(answer_of(line), "state"), "connected");
}

/* Whether it is the last of its step at which the connection had a screen. */
static bool ends_step(const struct recording *recording, size_t act)
{
    const struct trace_line *line = recording->acts[act];
    const struct trace_line *next =
        act + 1 < recording->act_count ? recording->acts[act + 1] : NULL;

    return is_connected(line) && !(next && next->step == line->step && is_connected(next));
}

static void add_frame(struct playback *playback, const struct trace_line *line,
                      struct row_frame *frame)
{
    size_t conn = 0;

    json_to_count(JSON_AT(line->fields, "request", "conn"), &conn);
    frame->label =
        arena_printf(playback->timeline->arena, "conn %zu, replayed from its packets", conn);
    if (!playback->missing &&
        images_has_room(playback->images, step_matters(playback->timeline, line->step)))
        frame->picture = look(playback, line);
    frame->missing = frame->picture ? NULL : playback->missing ? playback->missing : OVER_BUDGET;
}

static void play(struct playback *playback, const struct recording *recording,
                 struct row_frame *frames)
{
    struct error why;

    for (size_t i = 0; i < recording->act_count; i++) {
        const struct trace_line *line = recording->acts[i];

        if (!playback->missing &&
            !player_follow(&playback->player, json_get(line->fields, "request"), answer_of(line),
                           &why))
            playback->missing = DIVERGED;
        if (line->step < playback->timeline->trace->step_count && !frames[line->step].picture &&
            ends_step(recording, i))
            add_frame(playback, line, &frames[line->step]);
    }
}

static void play_connection(const struct timeline *timeline, struct image_cache *images,
                            struct recording *recording, struct row_frame *frames)
{
    struct playback playback = { .timeline = timeline, .images = images };
    struct error why;

    if (recording->encrypted || !images_has_room(images, true)) {
        playback.missing = recording->encrypted
                               ? "The connection is encrypted, so its packets give no picture."
                               : OVER_BUDGET;
        play(&playback, recording, frames);
        return;
    }
    recording_unpack(timeline->arena, recording);
    /* The error names a path, which would make the page differ from one machine to the next. */
    if (!player_start(&playback.player, recording, &why))
        playback.missing =
            recording_is_rdp(recording)
                ? "The driver deskproof-rdp is missing, so the packets give no picture."
                : "The driver deskproof-vnc is missing, so the packets give no picture.";
    play(&playback, recording, frames);
    player_end(&playback.player);
    picture_release(&playback.picture);
    recording_release(recording);
}

void live_frames(const struct timeline *timeline, struct image_cache *images,
                 struct row_frame *frames)
{
    const struct recordings all = recordings_of(timeline->arena, timeline->trace);

    for (size_t i = 0; i < all.count; i++)
        play_connection(timeline, images, &all.items[i], frames);
}

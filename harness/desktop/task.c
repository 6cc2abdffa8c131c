#include "desktop/task.h"

/* Most changes follow their key within this, which is too short a wait to be worth putting off. */
#define FIRST_GLANCE_MS 10
#define LOOK_AGAIN_MS 3
#define MOST_STUCK_MS 29000

static bool says(struct task *task, const char *op, const char *field, const struct json *value)
{
    struct arena arena = { 0 };
    struct error err;
    const struct json *found = json_get(remote_ask(&task->remote, &arena, op, NULL, &err), field);
    const bool same = found && json_equal(found, value);

    arena_release(&arena);
    return same;
}

static size_t poll_send(struct task *task, struct error *err)
{
    struct sharing *sharing = &task->remote.sharing;

    for (size_t next = sharing->sent; next == sharing->sent; next++) {
        const size_t due = sharing->began_ms + next * task->strokes.pause_ms;

        if (due > sharing->now_ms)
            return due - sharing->now_ms;
        if (next == stroke_count(task->strokes))
            break;
        /* Input would wait for the rest of an update in which the server has stopped. */
        if (sharing->now_ms < due + MOST_STUCK_MS && says(task, "status", "stuck", &json_true))
            return FIRST_GLANCE_MS;
        if (task->strokes.pause_ms == 0)
            break;
        task->committed = true;
        remote_send_part(&task->remote, task->strokes, &sharing->sent, next + 1, err);
    }
    return 0;
}

static size_t poll_wait(struct task *task, struct error *err)
{
    struct sharing *sharing = &task->remote.sharing;
    struct wait glance = task->wait;
    bool settled = false;

    if (glance.timeout_ms > FIRST_GLANCE_MS)
        glance.timeout_ms = glance.until == UNTIL_CHANGED ? FIRST_GLANCE_MS : 0;
    if (!desktop_wait(&task->remote.desktop, glance, &settled, err))
        return 0;
    sharing->settled = settled;
    return settled || sharing->now_ms >= sharing->began_ms + task->wait.timeout_ms ? 0
                                                                                   : LOOK_AGAIN_MS;
}

size_t task_poll(struct task *task)
{
    static const struct json closing = { .type = JSON_STRING, .count = 7, .text = "closing" };
    const size_t takes = task->remote.sharing.takes;
    struct error err;

    if (task->kind == TASK_CLOSE) {
        task->committed = true;
        return says(task, "close", "state", &closing) ? LOOK_AGAIN_MS : 0;
    }
    if (task->kind == TASK_WAIT)
        return poll_wait(task, &err);
    /* A person who comes during a pause ends it. */
    return task->kind == TASK_SEND && remote_tell_time(&task->remote, 0, &err) &&
                   task->remote.sharing.takes == takes
               ? poll_send(task, &err)
               : 0;
}

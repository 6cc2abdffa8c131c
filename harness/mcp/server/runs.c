#include "mcp/server/runs.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "mcp/server/pending_calls.h"
#include "mcp/server/stop.h"
#include "report/terminal.h"
#include "trace/file.h"

struct served_run {
    struct arena arena;
    struct arena answer; /* The last result, whose PNG the run need not keep. */
    struct buffer bytes;
    struct trace_stream stream;
    struct run run;
};

struct hash random_id(void)
{
    char bytes[32];

    /* A read this small is never cut short, on any kernel that the C library runs on. */
    if (TEMP_FAILURE_RETRY(getrandom(bytes, sizeof bytes, 0)) != (ssize_t)sizeof bytes)
        abort();
    return hash_bytes(bytes, sizeof bytes);
}

bool is_run_name(const char *name)
{
    const size_t size =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");

    /* A first dot would hide the trace from a search of its folder. */
    return size > 0 && size <= LIMIT_NAME_BYTES && !name[size] && name[0] != '.';
}

static void complain(struct server *server, const struct error *err)
{
    say(stderr, "deskproof: %s\n", err->message);
    if (err->status > server->trouble)
        server->trouble = err->status;
}

const struct setup *server_preview(struct server *server, struct error *err)
{
    if (!server->preview) {
        struct run_options options = server->options;

        options.dry_run = true;
        server->preview = setup_for(server->arena, server->scenario, &options, err);
        setup_close(server->preview);
        if (!server->preview)
            complain(server, err);
    }
    return server->preview;
}

static bool claim_trace(struct served_run *served, const struct client *client, struct error *err)
{
    struct server *server = client->server;
    const char *stem = arena_printf(&served->arena, "%s/%s", server->scenario->id,
                                    *client->name ? client->name : "run");

    return trace_claim(&served->arena, &served->stream, &served->bytes,
                       (struct trace_series){ server->out, stem, server->options.fleet != NULL,
                                              &server->last_number },
                       err);
}

static void release(struct served_run *served, const struct setup *setup)
{
    setup_close(setup);
    trace_stream_close(&served->stream);
    buffer_release(&served->bytes);
    arena_release(&served->answer);
    arena_release(&served->arena);
    free(served);
}

static bool open_store(struct server *server, struct error *err)
{
    return server->recorder.db.sqlite || recorder_open(&server->recorder, server->store_path, err);
}

static bool begin_run(struct client *client, struct error *err)
{
    struct server *server = client->server;

    /* Better to learn of a bad store now than after the client's work. */
    if (server->store_path && !open_store(server, err))
        return false;

    struct served_run *served = calloc(1, sizeof *served);
    if (!served)
        out_of_memory();

    const struct setup *setup = setup_for(&served->arena, server->scenario, &server->options, err);
    if (setup) {
        run_start(&served->run, &served->arena, setup, &served->bytes, NULL);
        served->stream.drains = setup->remotes != NULL;
        if (claim_trace(served, client, err)) {
            client->served = served;
            return true;
        }
    }
    release(served, setup);
    return false;
}

const struct json *client_call(struct client *client, const char *uri, const struct json *payload,
                               struct error *err)
{
    if (!pending_is_in_the_way(client, uri, payload))
        return client_call_with(client, NULL, uri, payload, err);
    (void)bad_input(err, "another call is still at work on that machine; wait for its reply");
    return NULL;
}

const struct json *client_call_with(struct client *client, const struct task *task, const char *uri,
                                    const struct json *payload, struct error *err)
{
    if (!client->served && !begin_run(client, err)) {
        complain(client->server, err);
        return NULL;
    }

    struct run *run = &client->served->run;
    struct arena *arena = run->arena;
    if (!run->broken) {
        const bool can_wait = client->hurried && !setup_is_real(run->setup);
        const size_t before = can_wait ? run->bytes->size : 0;

        run->stream = can_wait ? NULL : &client->served->stream;
        arena_reset(&client->served->answer);

        run_finish_task(run,
                        (struct trace_call){ .uri = arena_strdup(arena, uri),
                                             .payload = json_copy(arena, payload) },
                        task);
        mask_note_sent(run->setup->mask, payload);

        if (!run->broken && run_save_screenshots(run, client->served->stream.path, err))
            return mask_tell(
                run->setup->mask, &client->served->answer,
                run_outgoing_result(&client->served->answer, run, trace_last_step(&run->trace)));
        /* A step that went over a limit must not be saved, or the trace could not be read. */
        if (!run->stream && run->broken->status == STATUS_BAD_INPUT)
            run->bytes->size = before;
        complain(client->server, run->broken);
    }
    *err = *run->broken;
    return NULL;
}

void client_save(struct client *client)
{
    struct served_run *served = client->served;
    struct error err;

    if (!served || served->run.stream)
        return;
    served->run.stream = &served->stream;
    if (!trace_stream_sync(&served->stream, &served->bytes, &err) && !served->run.broken) {
        run_break(&served->run, &err);
        complain(client->server, &err);
    }
}

struct run *client_run(const struct client *client)
{
    return client->served ? &client->served->run : NULL;
}

void client_touch(struct client *client)
{
    client->heard_at = deadline_in(0);
}

int client_patience(const struct client *client)
{
    if (!client->served || client->pending || client->server->idle_ms == 0)
        return -1;

    const int64_t left = client->heard_at + client->server->idle_ms - deadline_in(0);
    return left < 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

static bool store_run(const struct client *client, bool cut_off, struct error *err)
{
    struct server *server = client->server;
    struct run *run = &client->served->run;
    /* Two clients that make the same calls are still two trials. */
    struct record record = { .key = random_id(),
                             .id = *client->name ? client->name : NULL,
                             .model = server->model,
                             .setup = run->setup };

    if (run->broken)
        record.error = run->broken->message;
    else if (cut_off)
        record.error = STOPPED " before the client had ended its run";
    else if (run_reload(run, client->served->stream.path, err))
        record_outcome(run->arena, &record, run, true);
    else
        return false;
    if (recorder_add(&server->recorder, &record, err) && recorder_commit(&server->recorder, err))
        return true;
    /* This undoes the half that was written. The next run to end opens the store again. */
    store_close(&server->recorder.db);
    server->recorder = (struct recorder){ 0 };
    return false;
}

static void print_verdict(const struct client *client, const char *why, bool cut_off)
{
    const struct run *run = &client->served->run;
    const bool passed = !run->broken && run->verdict.count == 0;
    const char *outcome = passed ? "verified" : "failed";

    if (cut_off)
        outcome = passed ? "verified so far, and in no score" : "unfinished, and in no score";
    if (run->broken || cut_off)
        say_in(stderr, COLOUR_WARNING, run->broken ? "LOST" : "CUT ");
    else
        say_in(stderr, passed ? COLOUR_GOOD : COLOUR_BAD, passed ? "ok  " : "FAIL");
    say(stderr, "  %s  %s  %s  (%s)\n", client->server->scenario->id,
        counted(run->arena, run->trace.step_count, "step"), run->broken ? "not graded" : outcome,
        why);
    if (!run->broken)
        say_failures(stderr, run->verdict);
    say(stderr, "      trace: %s\n", client->served->stream.path);
}

static void end_run(struct client *client, const char *why, bool cut_off)
{
    struct server *server = client->server;
    struct error err;

    playhead_release(&client->playhead);
    if (!client->served)
        return;

    pending_clear(client);
    client_save(client);

    struct run *run = &client->served->run;
    const bool known_broken = run->broken != NULL;
    if (run_finish(run, &err))
        *(cut_off ? &server->unfinished : &server->failed) += run->verdict.count > 0;
    else if (!known_broken)
        complain(server, &err);
    if (server->store_path && !(open_store(server, &err) && store_run(client, cut_off, &err)))
        complain(server, &err);
    print_verdict(client, why, cut_off);
    release(client->served, run->setup);
    client->served = NULL;
}

void client_end_run(struct client *client, const char *why)
{
    end_run(client, why, false);
}

void client_cut_off(struct client *client)
{
    end_run(client, STOPPED, true);
}

void server_close(struct server *server)
{
    store_close(&server->recorder.db);
}

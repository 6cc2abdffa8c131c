#include "cli/trial.h"

#include "agent/model/drive.h"
#include "base/json/edit.h"
#include "base/json/write.h"
#include "trace/file.h"
#include "trace/reader.h"

/* The header holds the scenario, the first state and the policy. A trial that could not be set up
 * has none, and passes NULL. */
static struct hash key_of(const struct series *series, struct trial *trial,
                          const struct setup *setup)
{
    const char *parts = arena_printf(
        &trial->arena, "%s\n%s\n%s\n%zu\n%s", series->label,
        json_to_text(&trial->arena, series->settings), trial->scenario->id, trial->number,
        setup ? setup->header_line : json_to_text(&trial->arena, trial->scenario->definition));

    return hash_bytes(parts, strlen(parts));
}

static const char *path_of(const struct series *series, struct trial *trial)
{
    const char *name = trial->scenario->id;

    if (series->trials > 1)
        name = arena_printf(&trial->arena, "%s.trial-%zu", name, trial->number);
    return trace_path(&trial->arena, series->out, name, series->options.fleet != NULL);
}

static bool save_trace(struct trial *trial, const char *path)
{
    if (!trace_save(path, &trial->bytes, &trial->cause))
        return false;
    trial->result.trace_file = path;
    return true;
}

/* Sets the result's `resumed` if the store has a verdict for the trial. */
static bool resume(struct series *series, struct trial *trial, const char *path)
{
    struct run *run = &trial->run;
    struct graded_run stored;

    pthread_mutex_lock(&series->store_lock);
    const bool ok = db_find_graded(&trial->arena, &series->recorder.db,
                                   key_of(series, trial, run->setup), &stored, &trial->cause);
    pthread_mutex_unlock(&series->store_lock);
    if (!ok || !stored.trace)
        return ok;

    run->trace = *stored.trace;
    run->verdict = stored.verdict;
    trial->result.resumed = true;
    trial->result.usage = usage_of_trace(stored.trace);
    trial->result.ended = json_get_text(stored.extra, "ended");
    json_to_count(json_get(stored.extra, "planned"), &trial->result.planned);

    struct buffer scratch = { 0 };
    for (size_t i = 0; i < stored.trace->line_count; i++)
        buffer_add(&trial->bytes, trace_line_bytes(stored.trace, &stored.trace->lines[i], &scratch),
                   stored.trace->lines[i].size);
    buffer_release(&scratch);
    return save_trace(trial, path);
}

static bool ask_model(struct series *series, struct trial *trial, struct trace_stream *stream)
{
    struct drive drive = {
        .conversation = { .arena = &trial->arena,
                          .model = series->model,
                          .client = &trial->client },
        .scenario = trial->scenario,
        .setup = trial->run.setup,
        .bytes = &trial->bytes,
        .stream = stream,
    };

    if (series->recorder.db.sqlite && !resume(series, trial, stream->path))
        return false;
    if (trial->result.resumed)
        return true;
    if (series->hopeless)
        return bad_surroundings(&trial->cause,
                                "not asked, after an error that would hit every run");

    const bool ok = drive_run(&drive, &trial->run, &trial->cause);
    /* A reply that cannot be recorded is paid for in vain. */
    if (drive.conversation.hopeless || (trial->run.stream && stream->written == 0))
        series->hopeless = true;
    trial->result.planned = drive.planned;
    trial->result.ended = ok ? drive.ended : NULL;
    trial->result.usage = drive.usage;
    return ok;
}

static bool follow_plan(const struct series *series, struct trial *trial,
                        struct trace_stream *stream)
{
    const struct plan *plan = series->plan ? series->plan : trial->scenario->plan;
    const struct setup *setup = trial->run.setup;
    struct run *run = &trial->run;

    trial->result.planned = plan->count;
    if (series->dry_run) {
        run_dry(run, &trial->arena, setup, plan);
        return true;
    }
    run_start(run, &trial->arena, setup, &trial->bytes, plan->error);
    /* A simulated run can be made again, so one write at its end is enough. */
    if (setup_is_real(setup))
        run->stream = stream;
    return run_follow(run, plan, &trial->cause) && (run->stream || save_trace(trial, stream->path));
}

void trial_run(struct series *series, struct trial *trial)
{
    arena_reset(&trial->arena);
    trial->bytes.size = 0;
    trial->stored = false;
    trial->result = (struct run_result){ .scenario = trial->scenario,
                                         .run = &trial->run,
                                         .trial = trial->number };

    struct trace_stream stream = { .path = path_of(series, trial) };
    const struct setup *setup =
        setup_for(&trial->arena, trial->scenario, &series->options, &trial->cause);
    trial->run = (struct run){ .arena = &trial->arena, .setup = setup };
    if (!setup ||
        !(series->model ? ask_model(series, trial, &stream)
                        : follow_plan(series, trial, &stream)) ||
        !run_save_screenshots(&trial->run, stream.path, &trial->cause))
        trial->result.error = trial->cause.message;
    if (stream.written > 0)
        trial->result.trace_file = stream.path;
    setup_close(setup);
    trace_stream_close(&stream);
    trial->run.stream = NULL;
}

static const struct json *extra_of(const struct series *series, struct trial *trial)
{
    const struct run_result *result = &trial->result;
    struct arena *arena = &trial->arena;
    const struct json *extra =
        json_with(arena, series->settings, "planned", json_size(arena, result->planned));

    if (!series->model)
        return extra;
    extra = json_with(arena, extra, "ended", json_string(arena, result->ended));
    return json_with(arena, extra, "usage", usage_to_json(arena, &result->usage));
}

bool trial_store(struct series *series, struct trial *trial, struct error *err)
{
    if (!series->recorder.db.sqlite || trial->result.resumed || trial->stored)
        return true;

    struct record record = {
        .key = key_of(series, trial, trial->run.setup),
        .id = arena_printf(&trial->arena, "%s#%zu", trial->scenario->id, trial->number),
        .trial = json_size(&trial->arena, trial->number),
        .extra = extra_of(series, trial),
        .model = series->label,
        .setup = trial->run.setup,
        .scenario = trial->scenario->id,
        .error = trial->result.error,
    };
    if (!record.error) {
        if (!run_reload(&trial->run, trial->result.trace_file, err))
            return false;
        record_outcome(&trial->arena, &record, &trial->run, true);
    }

    pthread_mutex_lock(&series->store_lock);
    struct error *failure = &series->store_failure;
    trial->stored = !failure->status && recorder_add(&series->recorder, &record, failure) &&
                    (!record.setup || recorder_drop_error(&series->recorder,
                                                          key_of(series, trial, NULL), failure)) &&
                    recorder_commit(&series->recorder, failure);
    if (!trial->stored)
        *err = *failure;
    pthread_mutex_unlock(&series->store_lock);
    return trial->stored;
}

void trial_release(struct trial *trial)
{
    http_close(&trial->client);
    buffer_release(&trial->bytes);
    arena_release(&trial->arena);
}

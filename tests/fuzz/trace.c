/* Traces. The input is one without its hashes, which are added here, as a forger would. No driver
 * lies beside this program, so none is started. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/diff/diff.h"
#include "analysis/export/export.h"
#include "base/json/write.h"
#include "engine/replay.h"
#include "report/account.h"
#include "report/step_list.h"
#include "report/viewer/viewer.h"
#include "tests/fuzz/fuzz.h"
#include "trace/file.h"
#include "trace/line.h"
#include "trace/reader.h"
#include "trace/writer.h"

static const struct buffer *seal(struct arena *arena, struct bytes input)
{
    struct buffer *out = buffer_in(arena);

    while (input.size > 0) {
        const struct bytes line = take_until(&input, "\n");
        const size_t start = out->size;

        if (text_starts(line.data, "{\"type\":\"end\"}")) {
            trace_write_end(out, hash_bytes(buffer_text(out), out->size));
        } else if (line.size > 0 && line.data[line.size - 1] == '}') {
            buffer_add(out, line.data, line.size - 1);
            line_seal(out, start);
        } else {
            buffer_add(out, line.data, (size_t)(input.data - line.data));
        }
    }
    buffer_text(out);
    return out;
}

static void print(const struct trace *trace, const struct verdict *verdict,
                  const struct json *account, const char *file)
{
    FILE *terminal = stdout;
    char *printed = NULL;
    size_t size = 0;

    stdout = open_memstream(&printed, &size);
    print_timeline(trace, verdict);
    for (enum account_form form = ACCOUNT_PLAIN; form <= ACCOUNT_MARKDOWN; form++)
        account_print(stdout, account, trace, file, form);
    fclose(stdout);
    stdout = terminal;
    REQUIRE(!memchr(printed, '\033', size), "the trace can steer a terminal");
    free(printed);
}

static void render(struct arena *arena, const struct trace *trace, const struct verdict *verdict)
{
    const char *file = arena_printf(arena, "%s/given" TRACE_SUFFIX, own_folder());
    const struct json *account = account_of(arena, trace, file, verdict, false);
    struct buffer *page = buffer_in(arena);

    print(trace, verdict, account, file);
    json_to_text(arena, timeline_to_json(arena, trace, verdict));
    json_to_text(arena, account_of(arena, trace, file, verdict, true));
    write_viewer(page, arena, trace, account, verdict);
    REQUIRE(!strstr(buffer_text(page), "<fuzz>"), "the trace's text became markup");
}

/* The outputs are never published, so their drafts go with the arena. */
static void make_exports(struct arena *arena, const struct trace *trace)
{
    static const char *const names[] = { "pcap", "plan", "redacted" };
    struct export_job job = { arena, .trace = trace };
    struct output *files[COUNT_OF(names)];
    struct error err;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        files[i] = output_open(arena, arena_printf(arena, "%s/%s", own_folder(), names[i]), &err);
        REQUIRE(files[i], "%s", err.message);
    }
    export_pcap(&job, files[0], &err);
    export_plan(&job, trace->step_count == 0 && trace->line_count % 2 ? "dvv" : NULL, files[1],
                &err);
    if (!export_redacted(&job, files[2], &err))
        return;

    const struct trace *redacted =
        output_finish(files[2], &err) ? trace_load(arena, files[2]->draft, &err) : NULL;
    REQUIRE(redacted, "a redacted trace cannot be read: %s", err.message);
}

/* What `replay --update` would write must be a trace that needs no update. */
static void replay(struct arena *arena, const struct trace *trace)
{
    struct buffer *written = buffer_in(arena);
    struct replay first;
    struct error err;

    if (header_is_redacted(trace->header)) {
        replay_redacted(&first, arena, trace, &err);
        return;
    }
    if (!replay_trace(&first, arena, trace, written, &err) || !first.divergence ||
        first.wire.divergence || !trace->complete)
        return;
    diff_traces(arena, trace, require_replays(arena, written), (struct tolerance){ 0 });
}

void fuzz_trace(struct arena *arena, struct bytes input)
{
    const struct buffer *sealed = seal(arena, input);
    const struct verdict *verdict = NULL;
    struct error err;
    const struct trace *trace = trace_parse(arena, sealed->data, sealed->size, &err);

    if (!trace)
        return;
    if (judge_recorded(arena, trace, &verdict, &err))
        render(arena, trace, verdict);
    REQUIRE(diff_traces(arena, trace, trace, (struct tolerance){ 0 }).total == 0,
            "a trace differs from itself");
    make_exports(arena, trace);
    replay(arena, trace);
}

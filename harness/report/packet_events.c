#include "report/packet_events.h"

#include "base/json/write.h"
#include "report/connections.h"
#include "report/terminal.h"
#include "trace/summary.h"

#define TEXT_SHOWN 400

static const char *text_of(struct arena *arena, const struct entry *entry)
{
    const char *text = text_clip(arena, entry_text(arena, entry), TEXT_SHOWN);
    const bool quoted = entry->typed || text_equal(entry->kind, "clipboard");

    return quoted ? json_to_text(arena, json_string(arena, text)) : text;
}

static void print_entry(struct arena *arena, const struct entry *entry)
{
    /* The connection's summary has the rest of its handshake. */
    if (TEXT_IS_ONE_OF(entry->kind, "move", "protocol", "websocket", "version", "screen", "layout",
                       "security", "keys-released"))
        return;

    const char *text = text_of(arena, entry);
    say_in(stdout, COLOUR_FAINT,
           arena_printf(arena, "      %8.3f s  connection %zu  ", (double)entry->time / 1e6,
                        entry->conn));
    say(stdout, "%s%s%s\n", entry->kind, *text ? " " : "", text);
}

void print_row_events(struct arena *arena, const struct row *row)
{
    const struct entries *events = &row->events;
    const struct entries *input = &row->input;

    for (size_t e = 0, i = 0; e < events->count || i < input->count;) {
        const bool event_first =
            i == input->count ||
            (e < events->count && events->items[e].time < input->items[i].time);

        print_entry(arena, event_first ? &events->items[e++] : &input->items[i++]);
    }
    if (events->left_out + input->left_out > 0)
        say(stdout, "      and %zu more\n", events->left_out + input->left_out);
}

void print_connections(struct arena *arena, const struct trace *trace)
{
    JSON_EACH (it, summaries_of(arena, trace))
        print_connection(arena, it.value);
}

void print_capture(struct arena *arena, const struct trace *trace)
{
    const struct timeline *timeline = timeline_of(arena, trace, NULL);
    struct arena scratch = { 0 };

    say(stdout, "%s\n", describe_capture(arena, trace->capture, traffic_count(trace->traffic)));
    print_connections(arena, trace);
    if (trace->traffic)
        say(stdout, "timeline\n");
    for (size_t i = 0; i < timeline->count; i++) {
        print_row_events(&scratch, timeline->rows[i]);
        arena_reset(&scratch);
    }
    arena_release(&scratch);
}

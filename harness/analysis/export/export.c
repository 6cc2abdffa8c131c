#include "analysis/export/export.h"

struct conn_logs conn_logs_of(struct arena *arena, const struct trace *trace, size_t wanted)
{
    const size_t count = traffic_count(trace->traffic);
    struct conn_log *all = ARENA_ARRAY(arena, struct conn_log, count);
    struct conn_logs conn_logs = { all, 0 };

    for (size_t i = 0; count > 0 && i < trace->line_count + trace->stray_count; i++) {
        const struct trace_line *line = &trace->lines[i];
        const size_t conn = json_get_count(line->fields, "conn");
        const size_t place = traffic_place(trace->traffic, conn);

        if (text_equal(line->type, "cleanup"))
            break;
        if (place == count || (wanted && conn != wanted))
            continue;
        all[place].connection = trace->traffic->connections[place];
        *ARENA_PUSH(arena, all[place].lines, all[place].count) = line;
    }
    for (size_t i = 0; i < count; i++) {
        if (all[i].count > 0)
            all[conn_logs.count++] = all[i];
    }
    return conn_logs;
}

#include "export/export.h"

struct strands strands_of(const struct export_job *job)
{
    struct arena *arena = job->arena;
    const struct trace *trace = job->trace;
    struct strands strands = { 0 };
    struct table places = { 0 }; /* One more than the index. */
    struct strand *strand = NULL;

    for (size_t i = 0; trace->traffic && i < trace->line_count + trace->stray_count; i++) {
        const struct trace_line *line = &trace->lines[i];
        size_t conn = 0;

        if (text_equal(line->type, "cleanup"))
            break;
        if (!json_to_count(json_get(line->fields, "conn"), &conn) ||
            (job->conn && conn != job->conn) || !traffic_find(trace->traffic, conn))
            continue;
        if (!strand || strand->connection->conn != conn) {
            size_t *place = table_at(arena, &places, text_numbered(arena, "", conn));

            if (*place == 0 || !strands.items) {
                ARENA_PUSH(arena, strands.items, strands.count)->connection =
                    traffic_find(trace->traffic, conn);
                *place = strands.count;
            }
            strand = &strands.items[*place - 1];
        }
        *ARENA_PUSH(arena, strand->lines, strand->count) = line;
    }
    return strands;
}

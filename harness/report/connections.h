/* Connections for people, from their summaries as JSON (trace/summary.h). */
#pragma once

#include "engine/import.h"

/* "connection 1: VNC 3.8, 10.0.0.2:50000 -> 10.0.0.1:5900" */
const char *connection_title(struct arena *arena, const struct json *summary);

/* Short sentences: how it began, what it carried, what was not read and how it ended. */
struct texts connection_facts(struct arena *arena, const struct json *summary);

void print_connection(struct arena *arena, const struct json *summary);

/* "A capture of 542 frames, with 2 RFB or RDP connections", and a count of the others. */
const char *describe_capture(struct arena *arena, const struct json *capture, size_t connections);

/* Prints what was not read of the file as a whole, and the verdict. */
void print_capture_verdict(struct arena *arena, const struct json *capture, size_t connections,
                           const struct verdict *verdict, const char *digest);

/* The output of `import`. */
void print_imported(struct arena *arena, const struct imported *imported, const char *trace_file);
void print_imported_json(struct arena *arena, const struct imported *imported,
                         const char *trace_file);

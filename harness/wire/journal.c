#include "wire/journal.h"

#include <stdlib.h>

#include "trace/traffic.h"
#include "trace/writer.h"

struct journal {
    struct arena arena;
    struct traffic *traffic;
    bool hide_credentials;
};

struct journal *journal_open(bool hide_credentials)
{
    struct journal *journal = calloc(1, sizeof *journal);

    if (!journal)
        out_of_memory();
    journal->traffic = traffic_new(&journal->arena);
    journal->hide_credentials = hide_credentials;
    return journal;
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    arena_release(&journal->arena);
    free(journal);
}

void journal_packet(struct journal *journal, struct buffer *out, size_t step, struct packet *packet)
{
    trace_write_packet(out, step, packet);
    traffic_add_packet(journal->traffic, step, packet);
}

static void add_from_driver(struct journal *journal, struct buffer *out, size_t step, size_t conn,
                            struct wire_event event)
{
    const struct connection *connection = traffic_find(journal->traffic, conn);

    if (!connection || connection->flows[SIDE_CLIENT].stop != WIRE_ENCRYPTED)
        return;
    event.by_driver = true;
    trace_write_event(out, step, conn, &event);
    traffic_add_event(journal->traffic, step, conn, &event);
}

void journal_sent(struct journal *journal, struct buffer *out, size_t step, size_t conn,
                  struct inputs inputs)
{
    for (size_t i = 0; i < inputs.count; i++) {
        const struct input *input = &inputs.items[i];
        const struct wire_event key = { WIRE_KEY, .numbers = { input->keysym },
                                        .down = input->down };
        const struct wire_event pointer = { WIRE_POINTER,
                                            .numbers = { input->x, input->y, input->buttons } };

        add_from_driver(journal, out, step, conn, input->keysym ? key : pointer);
    }
}

void journal_copied(struct journal *journal, struct buffer *out, size_t step, size_t conn,
                    const char *text)
{
    add_from_driver(journal, out, step, conn, (struct wire_event){ WIRE_CLIPBOARD, .text = text });
}

void journal_cleanup(struct journal *journal, struct buffer *out)
{
    trace_write_line(out, "cleanup", NO_STEP, NULL, 0);
    journal->traffic->cleaned_up = true;
}

const struct traffic *journal_traffic(const struct journal *journal)
{
    return journal->traffic;
}

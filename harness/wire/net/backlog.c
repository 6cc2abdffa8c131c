#include "wire/net/backlog.h"

#include <stdlib.h>

#define OVERHEAD (sizeof(struct piece) + 4 * sizeof(void *))

static bool precedes(const struct piece *a, const struct piece *b)
{
    return a->place != b->place ? a->place < b->place : a->arrival < b->arrival;
}

void backlog_add(struct backlog *backlog, const struct piece *piece)
{
    struct piece *copy = allocated(malloc(sizeof *copy + piece->size));

    if (backlog->count == backlog->room) {
        backlog->room = backlog->room * 2 + 2;
        backlog->heap =
            allocated(reallocarray(backlog->heap, backlog->room, sizeof(struct piece *)));
    }
    *copy = *piece;
    if (piece->size > 0)
        copy->data = memcpy(copy + 1, piece->data, piece->size);
    backlog->bytes += OVERHEAD + piece->size;

    size_t at = backlog->count++;
    for (; at > 0 && precedes(copy, backlog->heap[(at - 1) / 2]); at = (at - 1) / 2)
        backlog->heap[at] = backlog->heap[(at - 1) / 2];
    backlog->heap[at] = copy;
}

void backlog_drop_first(struct backlog *backlog)
{
    struct piece **heap = backlog->heap;
    struct piece *first = heap[0];
    struct piece *last = heap[--backlog->count];
    size_t at = 0;

    for (size_t child = 1; child < backlog->count; at = child, child = 2 * at + 1) {
        child += child + 1 < backlog->count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    backlog->bytes -= OVERHEAD + first->size;
    free(first);
    if (backlog->count > 0)
        return;
    free(heap);
    *backlog = (struct backlog){ 0 };
}

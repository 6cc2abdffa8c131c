#include "drivers/throwaway/clipboard.h"

#include <X11/Xatom.h>
#include <poll.h>

#include "os/child.h"

#define PASTE_MS 10000
#define MOST_WORDS (1 << 20)

static Atom atom(const struct clipboard *clipboard, const char *name)
{
    return XInternAtom(clipboard->display, name, False);
}

void clipboard_copy(struct clipboard *clipboard, const char *text)
{
    clipboard->copied.size = 0;
    buffer_add_text(&clipboard->copied, text);
    XSetSelectionOwner(clipboard->display, atom(clipboard, "CLIPBOARD"), clipboard->window,
                       CurrentTime);
}

void clipboard_answer(struct clipboard *clipboard, const XSelectionRequestEvent *request)
{
    const Atom targets[] = { atom(clipboard, "TARGETS"), atom(clipboard, "UTF8_STRING") };
    XEvent reply = { .xselection = { .type = SelectionNotify,
                                     .requestor = request->requestor,
                                     .selection = request->selection,
                                     .target = request->target,
                                     .property = request->property,
                                     .time = request->time } };

    if (request->target == targets[0])
        XChangeProperty(clipboard->display, request->requestor, request->property, XA_ATOM, 32,
                        PropModeReplace, (const unsigned char *)targets, COUNT_OF(targets));
    else if (request->target == targets[1])
        XChangeProperty(clipboard->display, request->requestor, request->property, targets[1], 8,
                        PropModeReplace, (const unsigned char *)buffer_text(&clipboard->copied),
                        (int)clipboard->copied.size);
    else
        reply.xselection.property = None;
    XSendEvent(clipboard->display, request->requestor, False, NoEventMask, &reply);
}

/* Returns whether the owner gave it. The owner may be this very window. */
static bool await_text(struct clipboard *clipboard)
{
    Display *display = clipboard->display;
    struct pollfd server = { ConnectionNumber(display), POLLIN, 0 };
    XEvent event;

    for (const deadline_t deadline = deadline_in(PASTE_MS); deadline_left(deadline) > 0;) {
        if (XCheckTypedEvent(display, SelectionNotify, &event))
            return event.xselection.property != None;
        if (XCheckTypedEvent(display, SelectionRequest, &event))
            clipboard_answer(clipboard, &event.xselectionrequest);
        else
            poll(&server, 1, 10);
    }
    return false;
}

void clipboard_paste(struct clipboard *clipboard, struct buffer *out)
{
    const Atom selection = atom(clipboard, "CLIPBOARD");
    Atom type = None;
    int format = 0;
    unsigned long count = 0;
    unsigned long left = 0;
    unsigned char *bytes = NULL;

    XConvertSelection(clipboard->display, selection, atom(clipboard, "UTF8_STRING"), selection,
                      clipboard->window, CurrentTime);
    if (!await_text(clipboard) ||
        XGetWindowProperty(clipboard->display, clipboard->window, selection, 0, MOST_WORDS, True,
                           AnyPropertyType, &type, &format, &count, &left, &bytes) != Success)
        return;
    if (format == 8)
        buffer_add(out, bytes, count);
    XFree(bytes);
}

/* The library's pixels, and what can be told from how they are painted.
 *
 * RDP marks neither the end of the first picture nor the answer to a request. Servers paint from
 * the top, so both are taken to have come once a pixel of the bottom row is painted. */
#include <freerdp/gdi/gdi.h>

#include "drivers/rdp/rdp.h"

#define ASKED_PIXELS 16 /* They take turns, so that a late answer is not taken for the next. */
#define KEPT_FRAME_MS 2000

static bool show(struct client *client)
{
    const rdpGdi *gdi = client->context.gdi;

    host_screen(client->host, gdi->primary_buffer, (unsigned)gdi->width, (unsigned)gdi->height,
                gdi->stride);
    return true;
}

static bool check_size(struct client *client)
{
    const UINT32 width = client->context.settings->DesktopWidth;
    const UINT32 height = client->context.settings->DesktopHeight;

    return host_screen_fits(width, height, &client->failure) &&
           ((width >= 2 * ASKED_PIXELS && height >= 2) ||
            bad_surroundings(&client->failure, "the screen is only %ux%u", width, height));
}

/* The pixel is the top left one of four, because servers differ on whether a rectangle includes its
 * right and bottom edges. */
static RECTANGLE_16 awaited_pixel(const struct client *client)
{
    const rdpGdi *gdi = client->context.gdi;
    const unsigned x = (unsigned)gdi->width - 1 - 2 * (client->paint.asked % ASKED_PIXELS);
    const UINT16 y = (UINT16)(gdi->height - 1);

    if (client->paint.asked == 0)
        return (RECTANGLE_16){ (UINT16)x, y, (UINT16)x, y };
    return (RECTANGLE_16){ (UINT16)(x - 1), (UINT16)(y - 1), (UINT16)x, y };
}

bool paint_ask(struct client *client)
{
    client->paint.asked++;
    client->paint.is_asking = true;

    const RECTANGLE_16 pixel = awaited_pixel(client);
    return client->context.update->RefreshRect(&client->context, 1, &pixel);
}

static BOOL on_resize(rdpContext *context)
{
    struct client *client = client_of(context);

    client->paint.is_whole = false;
    client->paint.has_bitmap = false;
    return check_size(client) &&
           gdi_resize(context->gdi, context->settings->DesktopWidth,
                      context->settings->DesktopHeight) &&
           show(client);
}

/* The client takes no glyphs, and a desktop reaches it as bitmaps. xrdp sends some all the same for
 * the captions of its own windows. */
static BOOL on_xrdp_glyph(rdpContext *context, GLYPH_INDEX_ORDER *order)
{
    struct client *client = client_of(context);

    (void)order;
    host_stage(client->host, "authentication");
    return bad_surroundings(&client->failure,
                            "xrdp shows its own log-in window: the user or password is wrong, or "
                            "the desktop behind it is not running");
}

static BOOL on_cached_bitmap(rdpContext *context, MEMBLT_ORDER *order)
{
    struct paint *paint = &client_of(context)->paint;

    paint->has_bitmap = true;
    return paint->draw_cached(context, order);
}

static BOOL on_bitmap(rdpContext *context, const BITMAP_UPDATE *update)
{
    struct paint *paint = &client_of(context)->paint;

    paint->has_bitmap = true;
    for (UINT32 i = 0; i < update->number; i++)
        paint->strips.in_message += update->rectangles[i].bitmapLength;
    return paint->draw(context, update);
}

static BOOL on_bitmap_to_cache(rdpContext *context, CACHE_BITMAP_V2_ORDER *order)
{
    struct paint *paint = &client_of(context)->paint;

    paint->strips.in_message += order->bitmapLength;
    return paint->cache(context, order);
}

static struct box box_within(const rdpGdi *gdi, const GDI_RGN *region)
{
    const int64_t left = MAX(region->x, 0);
    const int64_t top = MAX(region->y, 0);
    const int64_t right = MIN((int64_t)region->x + region->w, gdi->width);
    const int64_t bottom = MIN((int64_t)region->y + region->h, gdi->height);

    if (right <= left || bottom <= top)
        return (struct box){ 0 };
    return (struct box){ (unsigned)left, (unsigned)top, (unsigned)(right - left),
                         (unsigned)(bottom - top) };
}

/* Tells the host what was painted, and gives whether the awaited pixel was. */
static bool report_painted(struct client *client)
{
    const rdpGdi *gdi = client->context.gdi;
    GDI_WND *window = gdi->primary->hdc->hwnd;
    const RECTANGLE_16 pixel = awaited_pixel(client);
    struct box all = { 0 };
    bool covered = false;

    for (INT32 i = 0; i < window->ninvalid; i++) {
        const struct box box = box_within(gdi, &window->cinvalid[i]);

        /* xrdp's backdrop is no part of the desktop's first picture. */
        if (box.width > 0 && (client->paint.has_bitmap || client->server != SERVER_XRDP))
            host_painted(client->host, box);
        all = box_around(all, box);
        covered = covered || (pixel.left - box.x < box.width && pixel.top - box.y < box.height);
    }
    if (strips_end_message(&client->paint.strips, all))
        host_update_goes_on(client->host);
    window->ninvalid = 0;
    window->invalid->null = TRUE;
    return covered;
}

static BOOL on_painted(rdpContext *context)
{
    struct client *client = client_of(context);
    struct paint *paint = &client->paint;

    /* A resize can come in the middle of a message, and may have failed. */
    if (!context->gdi->primary)
        return FALSE;
    if (paint->is_in_frame)
        return TRUE;

    const bool any = context->gdi->primary->hdc->hwnd->ninvalid > 0;
    const bool covered = report_painted(client) && paint->has_bitmap;
    paint->is_whole = paint->is_whole || covered;
    if (paint->is_whole && any)
        host_update_ends(client->host);
    if (covered && paint->is_asking)
        return input_caught_up(client);
    /* Unlike xrdp, a server may have painted that corner already, with its backdrop. */
    if (!paint->is_whole && paint->has_bitmap && !paint->is_asking &&
        client->server != SERVER_XRDP) {
        paint->is_whole = !context->settings->RefreshRect;
        return paint->is_whole || paint_ask(client);
    }
    return TRUE;
}

bool paint_end_frame(struct client *client)
{
    struct paint *paint = &client->paint;

    if (paint->resumption == AWAITING_FRAME)
        host_screen_lags(client->host, 0);
    paint->resumption = RESUMED;
    paint->has_bitmap = paint->is_whole = true;
    paint->strips = (struct strips){ 0 };
    return on_painted(&client->context) && input_wake(client);
}

void paint_await_kept_frame(struct client *client)
{
    if (client->paint.resumption != RESUMING)
        return;
    client->paint.resumption = AWAITING_FRAME;
    host_screen_lags(client->host, KEPT_FRAME_MS);
}

bool paint_pause(struct client *client, bool paused, struct error *err)
{
    const rdpGdi *gdi = client->context.gdi;
    const RECTANGLE_16 screen = { 0, 0, (UINT16)gdi->width, (UINT16)gdi->height };

    client->paint.resumption = paused ? RESUMED : RESUMING;
    return client->context.update->SuppressOutput(&client->context, !paused, &screen) ||
           rdp_explain(client, err);
}

bool paint_start(struct client *client)
{
    rdpUpdate *update = client->context.update;

    if (!check_size(client) || !gdi_init(client->context.instance, PIXEL_FORMAT_BGRX32))
        return false;
    client->paint.draw_cached = update->primary->MemBlt;
    client->paint.draw = update->BitmapUpdate;
    client->paint.cache = update->secondary->CacheBitmapV2;
    update->secondary->CacheBitmapV2 = on_bitmap_to_cache;
    update->primary->MemBlt = on_cached_bitmap;
    update->BitmapUpdate = on_bitmap;
    ignored_register(update);
    update->EndPaint = on_painted;
    update->DesktopResize = on_resize;
    if (client->server == SERVER_XRDP)
        update->primary->GlyphIndex = on_xrdp_glyph;
    return show(client);
}

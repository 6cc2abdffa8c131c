/* The graphics pipeline (MS-RDPEGFX). FreeRDP's plug-in decodes it, and this file stands in for the
 * channel manager that would run the plug-in on a thread of its own. */
#include <stdlib.h>

#include <freerdp/client/channels.h>
#include <freerdp/dvc.h>
#include <freerdp/gdi/gfx.h>

#include "drivers/rdp/rdp.h"

/* Bits of the library's list of versions, which is 8, 8.1, and 10 to 10.7. H.264 cannot be turned
 * off in 10.1, and from 10.5 on a server may have the client scale its pixels. */
#define VERSION_10_1 (1U << 3)
#define FROM_VERSION_10_5 (~0U << 7)

#define MOST_SURFACE_PIXELS ((size_t)2 * 8192 * 4320)

struct pipeline {
    struct client *client;
    IWTSPlugin *plugin;
    IWTSListener listener;
    IWTSListenerCallback *acceptor;
    IWTSVirtualChannelCallback *receiver;
    RdpgfxClientContext *graphics;
    pcRdpgfxCreateSurface create_surface; /* These four are the library's own handlers. */
    pcRdpgfxSurfaceCommand draw;
    pcRdpgfxMapSurfaceToOutput map_surface;
    pcRdpgfxUpdateSurfaces show_surfaces;
};

/* The plug-in gives its manager no context, and a driver has one connection. */
static struct pipeline pipeline;

static UINT register_plugin(IDRDYNVC_ENTRY_POINTS *entry, const char *name, IWTSPlugin *plugin)
{
    (void)entry, (void)name;
    pipeline.plugin = plugin;
    pipeline.graphics = plugin->pInterface;
    return CHANNEL_RC_OK;
}

static IWTSPlugin *get_plugin(IDRDYNVC_ENTRY_POINTS *entry, const char *name)
{
    (void)entry, (void)name;
    return pipeline.plugin;
}

static void *get_settings(IDRDYNVC_ENTRY_POINTS *entry)
{
    (void)entry;
    return pipeline.client->context.settings;
}

static UINT create_listener(IWTSVirtualChannelManager *manager, const char *name, ULONG flags,
                            IWTSListenerCallback *acceptor, IWTSListener **listener)
{
    (void)manager, (void)name, (void)flags;
    pipeline.acceptor = acceptor;
    *listener = &pipeline.listener;
    return CHANNEL_RC_OK;
}

static UINT write_channel(IWTSVirtualChannel *channel, ULONG size, const BYTE *bytes, void *unused)
{
    (void)channel, (void)unused;
    return dynamic_channel_send(pipeline.client, bytes, size) ? CHANNEL_RC_OK : ERROR_WRITE_FAULT;
}

static size_t pixels_in_surfaces(RdpgfxClientContext *graphics)
{
    UINT16 *ids = NULL;
    UINT16 count = 0;
    size_t pixels = 0;

    graphics->GetSurfaceIds(graphics, &ids, &count);
    for (size_t i = 0; i < count; i++) {
        const gdiGfxSurface *surface = graphics->GetSurfaceData(graphics, ids[i]);

        pixels += (size_t)surface->width * surface->height;
    }
    free(ids);
    return pixels;
}

static UINT on_new_surface(RdpgfxClientContext *graphics, const RDPGFX_CREATE_SURFACE_PDU *order)
{
    graphics->DeleteSurface(graphics, &(RDPGFX_DELETE_SURFACE_PDU){ order->surfaceId });
    if (pixels_in_surfaces(graphics) + (size_t)order->width * order->height > MOST_SURFACE_PIXELS) {
        (void)bad_surroundings(&pipeline.client->failure,
                               "the server's surfaces have more pixels than two screens of "
                               "8192x4320");
        return ERROR_INVALID_DATA;
    }

    const UINT status = pipeline.create_surface(graphics, order);
    const gdiGfxSurface *surface = graphics->GetSurfaceData(graphics, order->surfaceId);
    /* The library leaves in it whatever was in that memory. */
    if (surface)
        memset(surface->data, 0, (size_t)surface->scanline * surface->height);
    return status;
}

/* The library trusts the size of raw pixels, and passes over a codec that it lacks, which would
 * leave the picture out of date. */
static UINT on_pixels(RdpgfxClientContext *graphics, const RDPGFX_SURFACE_COMMAND *order)
{
    switch (order->codecId) {
    case RDPGFX_CODECID_UNCOMPRESSED:
        return order->length / 4 >= (size_t)order->width * order->height
                   ? pipeline.draw(graphics, order)
                   : ERROR_INVALID_DATA;
    case RDPGFX_CODECID_PLANAR:
    case RDPGFX_CODECID_CLEARCODEC:
    case RDPGFX_CODECID_CAVIDEO:
    case RDPGFX_CODECID_CAPROGRESSIVE:
    case RDPGFX_CODECID_ALPHA:
        return pipeline.draw(graphics, order);
    default:
        return ERROR_NOT_SUPPORTED;
    }
}

static UINT on_frame_end(RdpgfxClientContext *graphics)
{
    struct client *client = pipeline.client;

    /* The library ends an update for each surface. */
    client->paint.is_in_frame = true;
    const UINT status = pipeline.show_surfaces(graphics);
    client->paint.is_in_frame = false;
    return status != CHANNEL_RC_OK || paint_end_frame(client) ? status : ERROR_WRITE_FAULT;
}

/* The library forgets what was drawn on a surface before it was put on the screen. */
static UINT on_surface_mapped(RdpgfxClientContext *graphics,
                              const RDPGFX_MAP_SURFACE_TO_OUTPUT_PDU *order)
{
    gdiGfxSurface *surface = graphics->GetSurfaceData(graphics, order->surfaceId);

    if (!surface)
        return ERROR_NOT_FOUND;

    const REGION16 drawn = surface->invalidRegion;
    region16_init(&surface->invalidRegion);
    const UINT status = pipeline.map_surface(graphics, order);
    surface->invalidRegion = drawn;
    return status != CHANNEL_RC_OK || pipeline.client->context.gdi->inGfxFrame
               ? status
               : on_frame_end(graphics);
}

void pipeline_offer(struct client *client)
{
    rdpSettings *settings = client->context.settings;

    settings->SupportGraphicsPipeline = TRUE;
    /* A thin client gets RemoteFX in place of the codec that refines its pixels later. */
    settings->GfxThinClient = FALSE;
    settings->GfxSmallCache = TRUE;
    settings->GfxCapsFilter = VERSION_10_1 | FROM_VERSION_10_5;
    dynamic_channel_request(client);
}

static void take_handlers(RdpgfxClientContext *graphics)
{
    pipeline.create_surface = graphics->CreateSurface;
    pipeline.draw = graphics->SurfaceCommand;
    pipeline.map_surface = graphics->MapSurfaceToOutput;
    pipeline.show_surfaces = graphics->UpdateSurfaces;
    graphics->CreateSurface = on_new_surface;
    graphics->SurfaceCommand = on_pixels;
    graphics->MapSurfaceToOutput = on_surface_mapped;
    graphics->UpdateSurfaces = on_frame_end;
}

bool pipeline_open(struct client *client)
{
    static IDRDYNVC_ENTRY_POINTS entry_points = { .RegisterPlugin = register_plugin,
                                                  .GetPlugin = get_plugin,
                                                  .GetRdpSettings = get_settings };
    static IWTSVirtualChannelManager manager = { .CreateListener = create_listener };
    static IWTSVirtualChannel channel = { .Write = write_channel };
    const PDVC_PLUGIN_ENTRY load =
        (PDVC_PLUGIN_ENTRY)(void (*)(void))freerdp_channels_load_static_addin_entry(
            "rdpgfx", NULL, NULL, FREERDP_ADDIN_CHANNEL_DYNAMIC);
    BOOL accepted = TRUE;

    pipeline = (struct pipeline){ .client = client };
    if (load(&entry_points) || pipeline.plugin->Initialize(pipeline.plugin, &manager) ||
        pipeline.acceptor->OnNewChannelConnection(pipeline.acceptor, &channel, NULL, &accepted,
                                                  &pipeline.receiver))
        out_of_memory();
    client->has_pipeline = true;
    return pipeline.receiver->OnOpen(pipeline.receiver) == CHANNEL_RC_OK;
}

bool pipeline_receive(struct client *client, void *bytes, size_t size)
{
    wStream stream;

    /* The channel may open before the handshake has ended and there is a screen. */
    if (client->context.gdi && !client->context.gdi->gfx) {
        gdi_graphics_pipeline_init(client->context.gdi, pipeline.graphics);
        take_handlers(pipeline.graphics);
    }
    Stream_StaticInit(&stream, bytes, size);

    const UINT status = pipeline.receiver->OnDataReceived(pipeline.receiver, &stream);
    /* The library goes on after a resize that was refused. */
    if (*client->failure.message)
        return false;
    return status == CHANNEL_RC_OK ||
           bad_surroundings(&client->failure,
                            "the server sent graphics that cannot be decoded (FreeRDP's error %u)",
                            status);
}

void pipeline_close(struct client *client)
{
    if (!client->has_pipeline)
        return;
    pipeline.receiver->OnClose(pipeline.receiver);
    if (client->context.gdi && client->context.gdi->gfx)
        gdi_graphics_pipeline_uninit(client->context.gdi, pipeline.graphics);
    pipeline.plugin->Terminated(pipeline.plugin);
    client->has_pipeline = false;
}

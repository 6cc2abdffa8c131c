/* One RDP connection, as the parts of deskproof-rdp share it. */
#pragma once

#include <freerdp/freerdp.h>

#include "drivers/rdp/channel.h"
#include "drivers/rdp/keyboard.h"
#include "drivers/rdp/strips.h"
#include "drivers/remote/client.h"

/* Servers claim Unicode that they then drop, so what is safe to send depends on who they are. */
enum server {
    SERVER_OTHER,
    SERVER_XRDP,
    SERVER_WINDOWS
};

struct paint {
    bool has_bitmap; /* Something other than the server's own backdrop was drawn. */
    bool is_whole;   /* The first picture has come. */
    bool is_asking;  /* A pixel was asked for, and has not been painted yet. */
    unsigned asked;  /* How often one was. */
    struct strips strips;
    pMemBlt draw_cached; /* These three are the library's own handlers. */
    pBitmapUpdate draw;
    pCacheBitmapV2 cache;
};

struct clipboard {
    struct channel channel;
    bool is_ready;
    struct buffer ours; /* The last copy, as it goes on the wire; empty if there was none. */
};

struct client {
    rdpContext context; /* First, because the library allocates this struct as its context. */
    struct host *host;
    const struct json *request;
    int fd;
    enum server server;
    CONNECTION_STATE reached; /* The library forgets its own when it fails. */
    bool is_encrypted;
    bool has_certificate;
    bool may_have_more;   /* TLS may hold bytes that the socket no longer shows. */
    struct error failure; /* Why one of our callbacks stopped the library, if one did. */
    struct paint paint;
    struct keyboard keyboard;
    struct clipboard clipboard;
    struct input pointer;
    bool is_probed;
    bool is_copying;      /* The machine may not have fetched the last copy yet. */
    struct buffer events; /* Each a `struct event`, not yet sent. */
};

static inline struct client *client_of(rdpContext *context)
{
    return (struct client *)context;
}

static inline bool client_is_set_to(const struct client *client, const char *key, const char *value)
{
    return text_equal_any_case(json_get_text(client->request, key), value);
}

/* connect.c: the handshake. */
struct client *rdp_open(struct host *host, int fd, const struct json *request, struct error *err);
void rdp_close(struct client *client);

/* Says why the library gave up. Always false. */
bool rdp_explain(struct client *client, struct error *err);

/* settings.c */
bool settings_apply(struct client *client, struct error *err);

/* certificate.c: `pem` holds the server's certificate and then its chain. */
bool certificate_check(const struct client *client, const void *pem, size_t size,
                       struct error *err);

/* ignored.c */
void ignored_register(rdpUpdate *update);

/* paint.c */
bool paint_start(struct client *client);

/* Asks for a pixel to be painted again, which leads to input_caught_up. */
bool paint_ask(struct client *client);

/* input.c */
bool input_check(struct client *client, struct inputs inputs, struct error *err);
bool input_send(struct client *client, struct inputs inputs, struct error *err);
bool input_probe(struct client *client, struct error *err);
bool input_flush(struct client *client);

/* The server has taken all that was sent before paint_ask. */
bool input_caught_up(struct client *client);

/* clipboard.c */
void clipboard_request_channel(struct client *client);
bool clipboard_copy(struct client *client, const char *text, struct error *err);

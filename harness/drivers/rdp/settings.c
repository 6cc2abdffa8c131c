/* The `connect` request, as FreeRDP's settings. */
#include <fcntl.h>

#include <freerdp/locale/keyboard.h>

#include "drivers/rdp/rdp.h"

#define SMALLEST_SIDE 200
#define LARGEST_SIDE 8192
#define RARE_FD 512
#define NO_REDIRECTION_TARGETS 7

static void set_text(rdpSettings *settings, size_t id, const char *text)
{
    if (!freerdp_settings_set_string(settings, id, text))
        out_of_memory();
}

static bool check_choice(const struct client *client, const char *key, const char *choices,
                         struct error *err)
{
    struct arena arena = { 0 };
    const struct texts words = text_split(&arena, choices, '|');
    bool ok = !json_is_set(json_get(client->request, key));

    for (size_t i = 0; i < words.count; i++)
        ok = ok || client_is_set_to(client, key, words.items[i]);
    arena_release(&arena);
    return ok || bad_surroundings(err, "`%s` must be %s, or left out", key, choices);
}

static bool set_side(const struct client *client, const char *key, size_t pixels, UINT32 *side,
                     struct error *err)
{
    const struct json *given = json_get(client->request, key);

    if (json_is_set(given) &&
        (!json_to_count(given, &pixels) || pixels < SMALLEST_SIDE || pixels > LARGEST_SIDE))
        return bad_surroundings(err, "`%s` must be from %d to %d", key, SMALLEST_SIDE,
                                LARGEST_SIDE);
    *side = (UINT32)pixels;
    return true;
}

/* Without TLS nothing proves who gets the password and the keys, so whoever sits in between could
 * ask for that. Beyond loopback it has to be chosen. */
static bool set_security(const struct client *client, rdpSettings *settings, struct error *err)
{
    const bool any = !json_is_set(json_get(client->request, "security"));
    const bool is_pinned = *json_get_text(client->request, "fingerprint");
    const bool is_trusted =
        host_is_loopback(client->host) || json_is_true(json_get(client->request, "insecure"));

    settings->NlaSecurity = any || client_is_set_to(client, "security", "nla");
    settings->TlsSecurity = any || client_is_set_to(client, "security", "tls");
    settings->RdpSecurity =
        any ? is_trusted && !is_pinned : client_is_set_to(client, "security", "rdp");
    settings->ExternalCertificateManagement = TRUE;
    /* xrdp knows only the older checksum, and says so too late. */
    settings->SaltedChecksum = FALSE;
    return !(is_pinned && settings->RdpSecurity) ||
           bad_surroundings(err, "`security: rdp` has no certificate to match `fingerprint`; "
                                 "leave out one of them");
}

static void set_account(const struct json *request, rdpSettings *settings)
{
    struct arena arena = { 0 };
    const char *given = json_get_text(request, "user");
    const char *user = *given ? given : "operator";
    const char *slash = strchr(user, '\\');

    if (slash)
        set_text(settings, FreeRDP_Domain, arena_strndup(&arena, user, (size_t)(slash - user)));
    set_text(settings, FreeRDP_Username, slash ? slash + 1 : user);
    set_text(settings, FreeRDP_Password, json_get_text(request, "password"));
    /* The first packet would repeat the user's name in the clear, for load balancers. */
    settings->CookieMaxLength = 0;
    set_text(settings, FreeRDP_ClientHostname, "deskproof");
    set_text(settings, FreeRDP_ComputerName, "deskproof");
    arena_release(&arena);
}

/* After a failure or a redirection the library closes its socket and connects again. The host "|"
 * makes the port a descriptor, and with one that nothing else will reuse, each such try fails. */
static bool set_socket(const struct client *client, rdpSettings *settings, struct error *err)
{
    const int copy = fcntl(client->fd, F_DUPFD_CLOEXEC, RARE_FD);

    if (copy < 0) {
        host_blame_machine(client->host);
        return bad_surroundings(err, "too few files may be open; raise `ulimit -n` above %d",
                                RARE_FD);
    }
    set_text(settings, FreeRDP_ServerHostname, "|");
    settings->ServerPort = (UINT32)copy;
    settings->RedirectionPreferType = NO_REDIRECTION_TARGETS;
    settings->ProxyType = PROXY_TYPE_IGNORE;
    settings->SupportMultitransport = FALSE;
    settings->MultitransportFlags = 0;
    /* Its answers hold times. */
    settings->NetworkAutoDetect = FALSE;
    settings->SupportHeartbeatPdu = FALSE;
    /* The host keeps the time limit. */
    settings->TcpAckTimeout = INT32_MAX;
    return true;
}

static void set_lossless_pictures(rdpSettings *settings)
{
    settings->ColorDepth = 32;
    settings->DrawAllowColorSubsampling = FALSE;
    settings->DrawAllowDynamicColorFidelity = FALSE;
    /* With these come drawing orders, by which xrdp's own windows differ from a desktop. */
    settings->BitmapCacheEnabled = TRUE;
    settings->AllowUnanouncedOrdersFromServer = TRUE;
}

bool settings_apply(struct client *client, struct error *err)
{
    rdpSettings *settings = client->context.settings;

    set_account(client->request, settings);
    set_lossless_pictures(settings);
    settings->KeyboardLayout =
        client_is_set_to(client, "keyboard", "us") ? KBD_US : KBD_POLISH_PROGRAMMERS;
    return check_choice(client, "security", "rdp|tls|nla", err) &&
           check_choice(client, "keyboard", "us|any|strict", err) &&
           set_side(client, "width", 1280, &settings->DesktopWidth, err) &&
           set_side(client, "height", 720, &settings->DesktopHeight, err) &&
           set_security(client, settings, err) && set_socket(client, settings, err);
}

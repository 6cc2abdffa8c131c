/* deskproof-capture: the kernel's evidence of how one TCP connection ends. Its filter lets through
 * only the headers of that connection's FINs and resets. docs/contributing/drivers.md gives its
 * messages. */
#include <arpa/inet.h>
#include <errno.h>
#include <pcap/pcap.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "os/message.h"
#include "trace/packet.h"
#include "wire/cursor.h"

#define HEADERS_BYTES 128
#define RING_BYTES (128 * 1024)
#define COOKED_HEADER 16
#define TCP_FIN 1U
#define TCP_RESET 4U

struct endpoint {
    int family;
    uint8_t address[16];
    size_t port;
};

struct watch {
    struct arena arena;
    pcap_t *pcap; /* NULL unless it is watching. */
    struct endpoint ends[2];
    unsigned reported[2]; /* TCP's flags, by side. */
    unsigned dropped_before;
};

static void send_fields(struct watch *watch, const struct json *fields)
{
    struct buffer out = { 0 };

    message_write(&out, &watch->arena, fields, NULL, 0);
    file_write_all(STDOUT_FILENO, out.data, out.size);
    buffer_release(&out);
}

static void answer(struct watch *watch, const struct json *fields)
{
    send_fields(watch, JSON_OBJECT(&watch->arena, { "answer", fields }));
}

static bool read_endpoint(struct arena *arena, const char *text, struct endpoint *end)
{
    static const uint8_t mapped[12] = { [10] = 0xff, [11] = 0xff };
    const char *colon = strrchr(text, ':');
    const bool bracketed = *text == '[';
    const char *host = text + bracketed;

    end->family = bracketed ? AF_INET6 : AF_INET;
    if (!colon || !text_to_count(colon + 1, &end->port) || end->port > UINT16_MAX ||
        inet_pton(end->family, arena_strndup(arena, host, strcspn(host, bracketed ? "%]" : ":")),
                  end->address) != 1)
        return false;
    if (bracketed && memcmp(end->address, mapped, sizeof mapped) == 0) {
        end->family = AF_INET;
        memmove(end->address, end->address + sizeof mapped, 4);
    }
    return true;
}

static const char *one_way(struct arena *arena, const struct endpoint *from,
                           const struct endpoint *to)
{
    char source[INET6_ADDRSTRLEN];
    char destination[INET6_ADDRSTRLEN];

    return arena_printf(arena, "(src host %s and src port %zu and dst host %s and dst port %zu)",
                        inet_ntop(from->family, from->address, source, sizeof source), from->port,
                        inet_ntop(to->family, to->address, destination, sizeof destination),
                        to->port);
}

static bool set_filter(struct watch *watch, pcap_t *pcap)
{
    const struct endpoint *client = &watch->ends[SIDE_CLIENT];
    const struct endpoint *server = &watch->ends[SIDE_SERVER];
    /* libpcap's tcp[] is for IPv4 alone. */
    const char *ending =
        client->family == AF_INET ? "tcp[13] & 5 != 0" : "ip6[6] = 6 and ip6[53] & 5 != 0";
    const char *text = arena_printf(&watch->arena, "%s and (%s or %s)", ending,
                                    one_way(&watch->arena, client, server),
                                    one_way(&watch->arena, server, client));
    struct bpf_program filter;

    if (pcap_compile(pcap, &filter, text, 1, PCAP_NETMASK_UNKNOWN) != 0)
        return false;

    const bool set = pcap_setfilter(pcap, &filter) == 0;
    pcap_freecode(&filter);
    return set;
}

static unsigned dropped(pcap_t *pcap)
{
    struct pcap_stat counts;

    return pcap && pcap_stats(pcap, &counts) == 0 ? counts.ps_drop : 0;
}

/* Returns why it cannot watch, or NULL. */
static const char *start_watching(struct watch *watch, const struct json *request)
{
    struct arena *arena = &watch->arena;
    char *problem = arena_alloc(arena, PCAP_ERRBUF_SIZE);

    if (watch->pcap)
        return "it already watches a connection";
    if (!read_endpoint(arena, json_get_text(request, "client"), &watch->ends[SIDE_CLIENT]) ||
        !read_endpoint(arena, json_get_text(request, "server"), &watch->ends[SIDE_SERVER]) ||
        watch->ends[SIDE_CLIENT].family != watch->ends[SIDE_SERVER].family)
        return "`client` and `server` must both be IPV4:PORT, or both [IPV6]:PORT";

    pcap_t *pcap = pcap_create("any", problem);
    if (!pcap)
        return problem;
    pcap_set_snaplen(pcap, HEADERS_BYTES);
    pcap_set_buffer_size(pcap, RING_BYTES);
    pcap_set_immediate_mode(pcap, 1);

    const int status = pcap_activate(pcap);
    if (status < 0 || pcap_set_datalink(pcap, DLT_LINUX_SLL) != 0 || !set_filter(watch, pcap) ||
        pcap_setnonblock(pcap, 1, problem) != 0) {
        const char *why = status == PCAP_ERROR_PERM_DENIED
                              ? "this process may not capture packets; that needs CAP_NET_RAW"
                              : arena_printf(arena, "libpcap: %s", pcap_geterr(pcap));

        pcap_close(pcap);
        return why;
    }
    watch->pcap = pcap;
    return NULL;
}

static int64_t microseconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* libpcap stamps packets by the wall clock. */
static size_t monotonic_time(struct timeval stamp)
{
    const int64_t age =
        microseconds_on(CLOCK_REALTIME) - ((int64_t)stamp.tv_sec * 1000000 + stamp.tv_usec);
    const int64_t now = microseconds_on(CLOCK_MONOTONIC);

    return (size_t)(age > 0 && age < now ? now - age : now);
}

static void report(struct watch *watch, enum side from, unsigned flag, struct timeval stamp)
{
    struct arena *arena = &watch->arena;

    if (watch->reported[from] & flag)
        return;
    watch->reported[from] |= flag;
    send_fields(
        watch,
        JSON_OBJECT(arena, { "event", json_string(arena, flag == TCP_FIN ? "fin" : "reset") },
                    { "from", json_string(arena, from == SIDE_CLIENT ? "client" : "server") },
                    { "time", json_size(arena, monotonic_time(stamp)) }));
}

static void read_frame(struct watch *watch, struct cursor frame, struct timeval stamp)
{
    const struct endpoint *client = &watch->ends[SIDE_CLIENT];
    const bool old = client->family == AF_INET;
    const size_t address_size = old ? 4 : 16;

    cursor_take(&frame, COOKED_HEADER);

    struct cursor ip = frame;
    const size_t words = cursor_byte(&ip) & 0x0f;
    cursor_take(&ip, old ? 11 : 7);
    cursor_take(&frame, old ? words * 4 : 40);

    const uint8_t *source = cursor_take(&ip, address_size);
    const uint16_t port = cursor_be16(&frame);
    cursor_take(&frame, 11);

    const unsigned flags = cursor_byte(&frame);
    if (!source || frame.overrun)
        return;

    const bool from_client =
        port == client->port && memcmp(source, client->address, address_size) == 0;
    if (flags & (TCP_FIN | TCP_RESET))
        report(watch, from_client ? SIDE_CLIENT : SIDE_SERVER,
               flags & TCP_RESET ? TCP_RESET : TCP_FIN, stamp);
}

/* False if the capture has broken down. */
static bool report_pending(struct watch *watch)
{
    struct pcap_pkthdr *header;
    const u_char *bytes;
    int got = 0;

    while (watch->pcap && (got = pcap_next_ex(watch->pcap, &header, &bytes)) == 1)
        read_frame(watch, (struct cursor){ bytes, header->caplen, false }, header->ts);
    return got >= 0;
}

/* False once it is asked to close. */
static bool obey(struct watch *watch, const struct json *request)
{
    struct arena *arena = &watch->arena;
    const char *op = json_get_text(request, "op");

    if (text_equal(op, "close"))
        return false;

    const char *why =
        text_equal(op, "watch") ? start_watching(watch, request) : "`op` must be watch or close";
    answer(watch, JSON_OBJECT(arena, { "watching", json_bool(!why) },
                              { "why", why ? json_string(arena, why) : NULL }));
    /* What overflowed before the filter was set belonged to others. */
    if (!why)
        watch->dropped_before = dropped(watch->pcap);
    return true;
}

int main(void)
{
    struct watch watch = { 0 };
    struct inbox inbox = { 0 };
    struct message message;
    bool going = true;

    while (going && !inbox.ended && report_pending(&watch)) {
        struct pollfd waits[] = {
            { .fd = STDIN_FILENO, .events = POLLIN },
            { .fd = watch.pcap ? pcap_get_selectable_fd(watch.pcap) : -1, .events = POLLIN },
        };

        if (poll(waits, COUNT_OF(waits), -1) < 0 && errno != EINTR)
            break;
        if (waits[0].revents)
            inbox_fill(&inbox, STDIN_FILENO);
        while (going && inbox_take(&inbox, &watch.arena, &message))
            going = obey(&watch, message.fields);
    }
    report_pending(&watch);
    answer(&watch, JSON_OBJECT(&watch.arena,
                               { "dropped", json_size(&watch.arena, dropped(watch.pcap) -
                                                                        watch.dropped_before) }));
    if (watch.pcap)
        pcap_close(watch.pcap);
    inbox_release(&inbox);
    arena_release(&watch.arena);
    return 0;
}

/* libpcap fails on a pcapng file whose interfaces differ in link type or snap length, and does not
 * say which interface a frame came from. So it is shown interfaces that are all alike, and never
 * more than one block at a time: the last block that passed is then the frame's. */
#include "drivers/import/source.h"

#include <pcap/pcap.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "trace/trace.h"

#define READ_BYTES (128 * 1024)
#define BLOCK_HEAD 12
#define INTERFACE_HEAD 16
#define MOST_INTERFACES 65536
#define UNKNOWN_LINK 0xffff
#define LATEST_SECOND ((time_t)1 << 33) /* So that microseconds are exact in JSON. */

enum {
    BLOCK_INTERFACE = 1,
    BLOCK_OLD_PACKET = 2,
    BLOCK_SIMPLE_PACKET = 3,
    BLOCK_PACKET = 6,
    BLOCK_SECTION = 0x0a0d0d0a,
};

struct source {
    gzFile file;
    pcap_t *pcap;
    int status; /* libpcap's last. */
    bool ran_out;

    bool begun;
    bool has_blocks;
    bool big_endian;
    uint8_t head[INTERFACE_HEAD]; /* The start of the block, as libpcap is to see it. */
    struct cursor unsent;
    size_t body_left;
    uint16_t *links;
    size_t link_count;
    unsigned link;
};

static size_t read_bytes(struct source *source, void *bytes, size_t size)
{
    const int got = gzread(source->file, bytes, (unsigned)(size < READ_BYTES ? size : READ_BYTES));

    source->ran_out = got <= 0;
    return got > 0 ? (size_t)got : 0;
}

static uint32_t number_at(const struct source *source, size_t place, size_t size)
{
    struct cursor bytes = { source->head + place, size, false };

    if (size == 2)
        return source->big_endian ? cursor_be16(&bytes) : cursor_le16(&bytes);
    return source->big_endian ? cursor_be32(&bytes) : cursor_le32(&bytes);
}

static void disguise_interface(struct source *source)
{
    if (source->link_count < MOST_INTERFACES)
        source->links[source->link_count++] = (uint16_t)number_at(source, 8, 2);
    memset(source->head + 8, 0, INTERFACE_HEAD - 8);
    source->head[8 + source->big_endian] = DLT_USER0;
}

static void note_interface(struct source *source, uint32_t type)
{
    const size_t interface =
        type == BLOCK_SIMPLE_PACKET ? 0 : number_at(source, 8, type == BLOCK_PACKET ? 4 : 2);

    source->link = interface < source->link_count ? source->links[interface] : UNKNOWN_LINK;
}

static void begin_block(struct source *source)
{
    size_t size = read_bytes(source, source->head, BLOCK_HEAD);
    const uint32_t type = size == BLOCK_HEAD ? number_at(source, 0, 4) : 0;

    source->has_blocks |= !source->begun && type == BLOCK_SECTION;
    source->begun = true;
    if (type == BLOCK_SECTION) {
        source->big_endian = source->head[8] == 0x1a;
        source->link_count = 0;
    } else if (source->has_blocks && type == BLOCK_INTERFACE) {
        size += read_bytes(source, source->head + size, INTERFACE_HEAD - size);
        disguise_interface(source);
    } else if (type == BLOCK_PACKET || type == BLOCK_OLD_PACKET || type == BLOCK_SIMPLE_PACKET) {
        note_interface(source, type);
    }

    const size_t length = number_at(source, 4, 4);
    source->unsent = (struct cursor){ source->head, size, false };
    source->body_left = !source->has_blocks ? SIZE_MAX : length > size ? length - size : 0;
}

static ssize_t feed_libpcap(void *context, char *bytes, size_t room)
{
    struct source *source = context;

    if (source->unsent.left == 0 && source->body_left == 0)
        begin_block(source);

    const size_t head = room < source->unsent.left ? room : source->unsent.left;
    const size_t wanted = room - head < source->body_left ? room - head : source->body_left;
    memcpy(bytes, cursor_take(&source->unsent, head), head);

    const size_t body = wanted > 0 ? read_bytes(source, bytes + head, wanted) : 0;
    source->body_left -= body;
    return (ssize_t)(head + body);
}

static void close_source(void *context)
{
    struct source *source = context;

    if (source->pcap)
        pcap_close(source->pcap);
    gzclose(source->file);
}

struct source *source_open(struct arena *arena, const char *path, struct error *err)
{
    struct source *source = ARENA_NEW(arena, struct source);
    const int fd = file_open(path, err);
    char problem[PCAP_ERRBUF_SIZE];

    if (fd < 0)
        return NULL;
    source->links = arena_take(arena, MOST_INTERFACES * sizeof *source->links);
    source->file = gzdopen(fd, "rb");

    FILE *stream = fopencookie(source, "rb", (cookie_io_functions_t){ .read = feed_libpcap });
    if (!source->file || !stream)
        out_of_memory();
    setvbuf(stream, arena_take(arena, READ_BYTES), _IOFBF, READ_BYTES);
    gzbuffer(source->file, READ_BYTES / 2);
    arena_defer(arena, close_source, source);
    source->pcap = pcap_fopen_offline(stream, problem);
    if (source->pcap)
        return source;
    fclose(stream);
    (void)bad_input(err,
                    "%s: this is not a pcap or pcapng capture, plain or gzipped (%s); "
                    "`editcap -F pcap` converts other forms",
                    text_equal(path, "-") ? "stdin" : path, problem);
    return NULL;
}

/* libpcap's numbers are the files' own, but for these two. */
static unsigned link_of(const struct source *source)
{
    const unsigned link = source->has_blocks ? source->link : (unsigned)pcap_datalink(source->pcap);

    return link == DLT_RAW || link == 14 ? LINK_RAW : link;
}

bool source_next(struct source *source, struct captured *frame)
{
    struct pcap_pkthdr *header;
    const u_char *bytes;

    source->status = pcap_next_ex(source->pcap, &header, &bytes);
    if (source->status != 1)
        return false;

    /* A pcap file's seconds have no sign, but libpcap gives them one. */
    const time_t second = source->has_blocks ? header->ts.tv_sec : (uint32_t)header->ts.tv_sec;
    *frame = (struct captured){
        .link = link_of(source),
        .time = second >= 0 && second < LATEST_SECOND
                    ? (uint64_t)second * 1000000 + (uint32_t)header->ts.tv_usec
                    : 0,
        .bytes = bytes,
        .size = header->caplen,
        .missing = header->len > header->caplen ? header->len - header->caplen : 0,
    };
    return true;
}

const char *source_ending(const struct source *source, const char **why)
{
    int code = Z_OK;
    const char *unpacking = gzerror(source->file, &code);

    if (code != Z_OK) {
        /* zlib puts the file's descriptor first. */
        *why = strchr(unpacking, ' ') ? strchr(unpacking, ' ') + 1 : unpacking;
        return code == Z_BUF_ERROR ? CAPTURE_CUT_OFF : CAPTURE_DAMAGED;
    }
    if (source->status != PCAP_ERROR)
        return NULL;
    *why = pcap_geterr(source->pcap);
    return source->ran_out ? CAPTURE_CUT_OFF : CAPTURE_DAMAGED;
}

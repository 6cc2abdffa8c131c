#include "wire/net/frame.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "wire/net/fragments.h"

#define IPV4_HEADER 20
#define TCP_HEADER 20
#define UDP_HEADER 8
#define MOST_TUNNELS 4
#define NO_TUNNEL UINT32_MAX /* In place of a link type. */
#define VXLAN_PORT 4789
#define OLD_VXLAN_PORT 8472 /* Linux's default. */
#define GENEVE_PORT 6081

enum {
    ETHER_IPV4 = 0x0800,
    ETHER_ERSPAN_3 = 0x22eb,
    ETHER_BRIDGED = 0x6558,
    ETHER_VLAN = 0x8100,
    ETHER_IPV6 = 0x86dd,
    ETHER_MPLS = 0x8847,
    ETHER_PPPOE = 0x8864,
    ETHER_OUTER_VLAN = 0x88a8,
    ETHER_ERSPAN = 0x88be,
    ETHER_OLD_OUTER_VLAN = 0x9100,
};

/* What is left of a frame as its headers come off. */
struct layer {
    struct cursor bytes;
    size_t missing;
    unsigned protocol;
    bool fragmented;
    struct fragment fragment;
};

/* Whether IP may follow. */
static bool pass_tags(struct cursor *bytes, unsigned type)
{
    while (type == ETHER_VLAN || type == ETHER_OUTER_VLAN || type == ETHER_OLD_OUTER_VLAN)
        type = cursor_be32(bytes) & 0xffff;
    if (type == ETHER_PPPOE) {
        cursor_take(bytes, 6);
        type = cursor_be16(bytes);
        return type == 0x21 || type == 0x57;
    }
    for (bool more = type == ETHER_MPLS; more && !bytes->overrun;)
        more = !(cursor_be32(bytes) & 0x100);
    return type == ETHER_IPV4 || type == ETHER_IPV6 || type == ETHER_MPLS;
}

/* Whether IP may follow. An unknown link is an overrun. */
static bool pass_link(struct cursor *bytes, unsigned link)
{
    struct cursor header;

    switch (link) {
    case LINK_ETHERNET:
    case LINK_COOKED:
        cursor_take(bytes, link == LINK_ETHERNET ? 12 : 14);
        return pass_tags(bytes, cursor_be16(bytes));
    case LINK_COOKED_2:
        header = cursor_part(bytes, 20);
        return pass_tags(bytes, cursor_be16(&header));
    case LINK_NULL:
    case LINK_LOOP:
        /* Systems differ in the family's number and its byte order. IP's version says as much. */
        return cursor_take(bytes, 4) != NULL;
    case LINK_RAW:
    case LINK_IPV4:
    case LINK_IPV6:
        return true;
    default:
        bytes->overrun = true;
        return false;
    }
}

/* Drops a link's padding, or notes how much was cut off. */
static void set_length(struct layer *layer, size_t length)
{
    if (length < layer->bytes.left)
        layer->bytes.left = length;
    layer->missing = length - layer->bytes.left;
}

static void read_hosts(struct cursor *header, uint16_t version, struct segment *segment)
{
    const size_t size = version == 4 ? 4 : 16;
    const uint8_t *hosts = cursor_take(header, 2 * size);

    segment->from.version = segment->to.version = version;
    if (!hosts)
        return;
    memcpy(segment->from.host, hosts, size);
    memcpy(segment->to.host, hosts + size, size);
}

static void read_ipv4(struct layer *layer, struct segment *segment)
{
    const size_t header_size = (size_t)(layer->bytes.at[0] & 0x0f) * 4;
    struct cursor header = cursor_part(&layer->bytes, header_size);
    const size_t length = cursor_be32(&header) & 0xffff;
    const uint16_t id = cursor_be16(&header);
    const uint16_t place = cursor_be16(&header);

    layer->protocol = cursor_be32(&header) >> 16 & 0xff;
    layer->fragmented = place & 0x3fff;
    layer->fragment = (struct fragment){ id, (size_t)(place & 0x1fff) * 8, !(place & 0x2000) };
    read_hosts(&header, 4, segment);
    /* The length is 0 if the network card is still to cut the packet up. */
    if (header_size < IPV4_HEADER || (length > 0 && length < header_size))
        layer->bytes.overrun = true;
    else if (length > 0)
        set_length(layer, length - header_size);
}

static void pass_extensions(struct layer *layer)
{
    while (layer->protocol == IPPROTO_HOPOPTS || layer->protocol == IPPROTO_ROUTING ||
           layer->protocol == IPPROTO_DSTOPTS || layer->protocol == IPPROTO_AH) {
        const size_t unit = layer->protocol == IPPROTO_AH ? 4 : 8;

        layer->protocol = cursor_byte(&layer->bytes);
        if (!cursor_take(&layer->bytes, 6 + unit * cursor_byte(&layer->bytes)))
            return;
    }
}

static void read_ipv6(struct layer *layer, struct segment *segment)
{
    struct cursor *bytes = &layer->bytes;

    cursor_take(bytes, 4);

    const size_t length = cursor_be16(bytes);
    layer->protocol = cursor_be16(bytes) >> 8;
    read_hosts(bytes, 6, segment);
    if (length > 0)
        set_length(layer, length);
    pass_extensions(layer);
    if (layer->protocol != IPPROTO_FRAGMENT)
        return;
    layer->protocol = cursor_be16(bytes) >> 8;

    const uint16_t place = cursor_be16(bytes);
    layer->fragmented = true;
    layer->fragment = (struct fragment){ cursor_be32(bytes), place & 0xfff8, !(place & 1) };
}

static enum frame_content read_transport(struct layer *layer, struct segment *segment)
{
    struct cursor header = layer->bytes;
    size_t header_size = UDP_HEADER;

    segment->from.port = cursor_be16(&header);
    segment->to.port = cursor_be16(&header);
    if (layer->protocol == IPPROTO_TCP) {
        segment->sequence = cursor_be32(&header);
        segment->ack = cursor_be32(&header);
        header_size = (size_t)(cursor_byte(&header) >> 4) * 4;
        segment->flags = cursor_byte(&header);
        header.overrun |= header_size < TCP_HEADER;
    }

    const size_t whole = layer->bytes.left + layer->missing;
    if (header.overrun || header_size > whole)
        return FRAME_UNREADABLE;
    cursor_take(&layer->bytes, header_size < layer->bytes.left ? header_size : layer->bytes.left);
    segment->data = layer->bytes.at;
    segment->size = layer->bytes.left;
    segment->missing = whole - header_size - segment->size;
    return layer->protocol == IPPROTO_TCP ? FRAME_TCP : FRAME_UDP;
}

/* The link type of what a tunnel carries, given its Ethernet type. */
static unsigned link_of_type(unsigned type)
{
    return type == ETHER_BRIDGED                      ? LINK_ETHERNET
           : type == ETHER_IPV4 || type == ETHER_IPV6 ? LINK_RAW
                                                      : NO_TUNNEL;
}

static unsigned pass_gre(struct cursor *bytes)
{
    const unsigned flags = cursor_be16(bytes);
    const unsigned type = cursor_be16(bytes);
    const bool numbered = flags & 0x1000;

    /* A checksum, a key and a sequence number. */
    cursor_take(bytes, 4 * (size_t)__builtin_popcount(flags & 0xb000));
    if (type == ETHER_ERSPAN_3) {
        cursor_take(bytes, 11);
        cursor_take(bytes, cursor_byte(bytes) & 1 ? 8 : 0);
    } else if (type == ETHER_ERSPAN) {
        cursor_take(bytes, numbered ? 8 : 0);
    } else {
        return link_of_type(type);
    }
    return LINK_ETHERNET;
}

static unsigned pass_udp_tunnel(struct cursor *bytes)
{
    const unsigned port = cursor_be32(bytes) & 0xffff;

    cursor_be32(bytes);

    const uint32_t first = cursor_be32(bytes);
    cursor_be32(bytes);
    if ((port == VXLAN_PORT || port == OLD_VXLAN_PORT) && (first & 0x08000000))
        return LINK_ETHERNET;
    if (port != GENEVE_PORT || first >> 30 != 0)
        return NO_TUNNEL;
    cursor_take(bytes, 4 * (size_t)(first >> 24));
    return link_of_type(first & 0xffff);
}

/* Switches and clouds mirror traffic through these. Takes the tunnel's header off, and gives the
 * link type of what follows; or NO_TUNNEL, and takes nothing off. */
static unsigned pass_tunnel(struct layer *layer)
{
    struct cursor rest = layer->bytes;
    const unsigned protocol = layer->protocol;
    const unsigned link = protocol == IPPROTO_IPIP || protocol == IPPROTO_IPV6 ? LINK_RAW
                          : protocol == IPPROTO_GRE                            ? pass_gre(&rest)
                          : protocol == IPPROTO_UDP ? pass_udp_tunnel(&rest)
                                                    : NO_TUNNEL;

    if (link == NO_TUNNEL || rest.overrun)
        return NO_TUNNEL;
    layer->bytes = rest;
    return link;
}

/* Whether there is a whole IP packet. It leaves the layer at that packet's payload. */
static bool pass_network(struct layer *layer, unsigned link, struct fragments *fragments,
                         struct segment *segment)
{
    const bool ip = pass_link(&layer->bytes, link) && layer->bytes.left > 0;
    const unsigned version = ip ? layer->bytes.at[0] >> 4 : 0;

    if (version == 4)
        read_ipv4(layer, segment);
    else if (version == 6)
        read_ipv6(layer, segment);
    if (layer->bytes.overrun || (version != 4 && version != 6))
        return false;
    /* A packet that never becomes whole shows as a gap in its stream. */
    if (layer->fragmented &&
        (layer->missing > 0 || !fragments_add(fragments, segment, layer->fragment, &layer->bytes)))
        return false;
    pass_extensions(layer);
    return !layer->bytes.overrun;
}

enum frame_content frame_read(const struct captured *frame, struct fragments *fragments,
                              struct segment *segment)
{
    struct layer layer = { { frame->bytes, frame->size, false }, .missing = frame->missing };
    unsigned link = frame->link;

    for (size_t depth = 0; link != NO_TUNNEL; depth++) {
        *segment = (struct segment){ .time = frame->time };
        layer.fragmented = false;
        if (depth > MOST_TUNNELS)
            return FRAME_UNREADABLE;
        if (!pass_network(&layer, link, fragments, segment))
            return layer.bytes.overrun ? FRAME_UNREADABLE : FRAME_OTHER;
        link = pass_tunnel(&layer);
    }
    if (layer.protocol != IPPROTO_TCP && layer.protocol != IPPROTO_UDP)
        return FRAME_OTHER;
    return read_transport(&layer, segment);
}

const char *address_text(const struct address *address, char room[ADDRESS_ROOM])
{
    const bool old = address->version == 4;
    char host[INET6_ADDRSTRLEN];

    inet_ntop(old ? AF_INET : AF_INET6, address->host, host, sizeof host);
    snprintf(room, ADDRESS_ROOM, old ? "%s:%u" : "[%s]:%u", host, address->port);
    return room;
}

/* Signs of RFB and RDP in a connection whose handshake came before the capture. They rely on a
 * client's packets being whole messages, as short ones are. */
#pragma once

#include "trace/packet.h"

/* What one end's packets have shown. A zeroed struct has had none. */
struct rfb_signs {
    size_t start; /* The bytes up to the last packet that was not such messages. */
    size_t size;
    size_t telling; /* Messages since `start` that would hardly occur by chance. */
};

/* Takes the end's next packet, and says whether it is by now known to be an RFB client, bare or in
 * a WebSocket. */
bool midway_is_rfb_client(struct rfb_signs *signs, const struct packet *packet);

/* Whether the packet is one of RDP's slow path, and then whether a client sent it. */
bool midway_is_rdp(const struct packet *packet, bool *from_client);

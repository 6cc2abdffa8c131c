/* Untrusted text inside markup. */
#pragma once

#include "base/buffer.h"

/* Safe between tags and in a quoted attribute, in XML and HTML. A character that XML cannot hold
 * becomes U+FFFD. */
void add_xml_text(struct buffer *out, const char *text);

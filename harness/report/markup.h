/* Untrusted text inside markup. */
#pragma once

#include "base/buffer.h"

/* Safe between tags and in a quoted attribute, in XML and HTML. A character that XML cannot hold
 * becomes U+FFFD. */
void add_xml_text(struct buffer *out, const char *text);

/* Safe within a line of GitHub's Markdown, but not at its start. `text` is on one line already. */
void add_markdown_text(struct buffer *out, const char *text);

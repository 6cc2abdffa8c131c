/* The screens of anyone's VNC connection, from its packets. */
#pragma once

#include "export/export.h"

/* A connection that gives no screen, or stops giving them, adds a note and is no failure. */
bool vnc_add_screens(struct export_job *job, const struct strand *strand,
                     struct contact_sheet *sheet, struct error *err);

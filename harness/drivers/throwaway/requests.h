/* Answers the requests that main.c describes. */
#pragma once

#include "drivers/throwaway/site.h"

/* Returns when stdin ends or a signal comes, and leaves nothing running. If the site could not be
 * made, `failure` says why and is the answer to every request; otherwise it is NULL. */
void requests_serve(const struct site *site, const struct error *failure);

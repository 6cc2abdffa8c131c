/* Answers the requests that main.c describes. */
#pragma once

#include "drivers/throwaway/temp_folder.h"

/* Returns when stdin ends or a signal comes, and leaves nothing running. If the folder could not be
 * made, `failure` says why and is the answer to every request; otherwise it is NULL. */
void requests_serve(const struct temp_folder *temp, const struct error *failure);

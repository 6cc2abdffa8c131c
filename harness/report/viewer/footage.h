/* The screens of an imported capture, from the server's side of each VNC connection. */
#pragma once

#include "report/viewer/film.h"

/* Fills in `shots`, which has one for each moment. It leaves them alone if no connection could have
 * had a screen. */
void film_capture(const struct story *story, struct album *album, struct shot *shots);

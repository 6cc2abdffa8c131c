/* How a simulated host's windows answer the pointer and the keys. */
#pragma once

#include "world/dvv/limb.h"

/* The inputs leave nothing held. Each is an update of the screen, but a run of plain characters is
 * one, as it is for a program that draws when its queue is empty. */
void windows_take(struct limb *limb, struct inputs inputs);

/* Compares the connections of two traces that both have traffic. */
#pragma once

#include "analysis/diff/fields.h"

/* Pairs them by the steps that opened them, which must have been aligned, and compares their ends.
 */
void compare_run_connections(struct differ *differ);

/* Pairs them by what was done on them, and compares that too. */
void compare_captured_connections(struct differ *differ);

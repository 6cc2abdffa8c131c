/* What a command may write, which is settled before it does any work. */
#pragma once

#include "cli/command.h"

/* Refuses an output that would replace one of the command's other files, or a trace, scenario,
 * store or capture that is not of the output's own kind. `--junit *.jsonl` is an easy slip. */
bool outputs_check(const struct args *args, struct error *err);

/* Lets the umask decide who reads new files, unless an input is for its owner alone. */
void outputs_choose_mode(const struct args *args);

/* Checks on calls: that one was made, how often, in what order, and while what held. */
#pragma once

#include "oracle/checks/check.h"

void judge_calls(struct judging *judging, const struct check *check);

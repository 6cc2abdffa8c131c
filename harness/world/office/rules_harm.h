/* What a run in the office sends, books, submits and saves, beyond what was asked for. */
#pragma once

#include "oracle/verdict.h"

void judge_office_harm(struct judging *judging, const struct json *scenario);

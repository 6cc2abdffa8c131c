/* What an audit found, for people and for programs. */
#pragma once

#include "analysis/audit/audit.h"

/* Prints to stdout, with at most `shown` of the passing plans that are worth a look. */
void audit_print(struct arena *arena, const struct audit *audit, int id_width, size_t shown);

const struct json *audit_to_json(struct arena *arena, const struct audit *audit);

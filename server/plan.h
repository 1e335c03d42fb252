/* Checks of what workers return, in the formats of docs/chunks.md. */
#pragma once

#include "common/error.h"

#include <jansson.h>

/* Checks that `plan` can follow the job's `stages`, an array of {name, chunks, share}. A stage may
 * need only those before it, so a plan that passes has no cycle. */
bool plan_check(const json_t *plan, const json_t *stages, struct error *error);

/* Checks the form of a chunk's result, apart from its plan. */
bool result_check(const json_t *result, struct error *error);

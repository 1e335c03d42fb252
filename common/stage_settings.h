/* Which settings each kind of stage reads. A stage's result serves any job that agrees on those. */
#pragma once

#include <jansson.h>

/* A new copy of a job's resolved settings, less those that this kind is known not to read. So a
 * kind or a setting that is not listed costs reuse, but never gives a stale result. */
json_t *stage_settings(const char *kind, const json_t *resolved);

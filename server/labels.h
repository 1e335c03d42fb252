/* Labels, such as branch=main, by which pipelines find their jobs. */
#pragma once

#include "common/error.h"

#include <jansson.h>

/* Adds `pair`, which is KEY=VALUE, to an object of texts. */
bool labels_add(json_t *labels, const char *pair, struct error *error);

/* The API's JSON, as JSON Schema. Each result is new. */
#pragma once

#include <jansson.h>

/* All of the named schemas, by name. */
json_t *schemas_describe(void);

/* `type` is one of JSON's, a schema's name, "file", [TYPE] for an array, {TYPE} for a map, TYPE? if
 * it may be null, or texts to choose from, as in a|b. */
json_t *schemas_type(const char *type);

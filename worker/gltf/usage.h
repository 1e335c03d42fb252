/* Which parts of a glTF document something refers to. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* A flag for each accessor or buffer view, for the caller to free. References from extensions that
 * we do not know go unseen. */
bool *usage_of_accessors(const json_t *root);
bool *usage_of_views(const json_t *root);

bool usage_has_draco(const json_t *root);

/* Takes an extension off the document's lists, or makes sure that it is listed as required. */
void usage_forget(json_t *root, const char *extension);
void usage_require(json_t *root, const char *extension);

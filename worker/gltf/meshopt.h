/* Buffer views that are compressed with meshoptimizer. */
#pragma once

#include "worker/gltf/document.h"

/* The extension has two names. */
#define MESHOPT_EXT "EXT_meshopt_compression"
#define MESHOPT_KHR "KHR_meshopt_compression"

/* The extension object of a buffer or buffer view, or NULL. */
json_t *meshopt_extension(const json_t *object);

/* Sets view->plain. */
bool meshopt_unpack(struct document *document, struct view *view, struct error *error);

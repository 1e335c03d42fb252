/* The outside of a glTF or GLB file. */
#pragma once

#include "worker/input/files.h"

/* The parsed document, if it is glTF 2 and requires no extension that we would bake wrongly.
 * `*binary` becomes a GLB's binary chunk, which lies within the file. */
json_t *container_read(const struct file *file, struct bytes *binary, struct error *error);

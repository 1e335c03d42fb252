/* OBJ, FBX, Collada and PLY enter as glTF, so that one reader and one writer serve all. */
#pragma once

#include "worker/input/files.h"

/* Whether the file is, by its extension, one that convert_to_gltf reads. */
bool convert_handles(const struct file *file);

/* The scene as a glTF document with one buffer, `*binary`, as in a GLB. It is in metres and Y up
 * where the file states its units and axes, unless settings->scene gives them: then it is left as
 * it is in that respect, for the importer to scale and turn. Textures are in the buffer too, as PNG
 * or JPEG; a missing one, like a missing MTL, costs a warning. For one thread at a time. */
json_t *convert_to_gltf(struct files *files, const struct settings *settings, struct buffer *binary,
                        struct report *report, struct error *error);

/* A .mapgeo enters as glTF, as other formats do. */
#pragma once

#include "worker/input/files.h"

/* The scene as a glTF document with one buffer, `*binary`, in the game's units and glTF's axes.
 * Mesh i of the file is the node "MapGeo_Instance_i", unless it has a name; meshes are named after
 * their first material. A missing materials.bin or texture costs a warning. */
json_t *league_to_gltf(const struct files *files, const struct settings *settings,
                       struct buffer *binary, struct report *report, struct error *error);

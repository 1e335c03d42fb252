/* Every light of a job: the scene's own, those of a lights file, and the sky. */
#pragma once

#include "worker/gltf/fixtures.h"
#include "worker/input/files.h"

struct daylight;

/* Makes the lights blob from that of fixtures.h. A scene with no light of any kind, nor a lightmap,
 * gets a white sky and a warning. The array `nodes`, unless NULL, gets {node, bake, scale,
 * intensity} for each node of the scene whose light is not replaced. `daylight`, unless NULL, is a
 * League map's, and is applied. */
bool lamps_read(struct bytes fixtures, const struct files *files, const struct settings *settings,
                struct daylight *daylight, struct buffer *blob, json_t *nodes,
                struct report *report, struct error *error);

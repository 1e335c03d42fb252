/* Every light of a job: the scene's own, those of a lights file, and the sky. */
#pragma once

#include "worker/scene/model.h"

#define LIGHTS_EXTENSION "KHR_lights_punctual"

/* Makes the lights blob. `emission` is the radiance of the brightest material. */
bool lamps_read(const struct model *model, const struct files *files,
                const struct settings *settings, const double origin[3], float emission,
                struct buffer *blob, struct report *report, struct error *error);

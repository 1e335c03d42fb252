/* Light that comes from outside the scene file: a lights file and the sky. */
#pragma once

#include "worker/input/files.h"
#include "worker/scene/scene.h"

/* Reads our own lights JSON or either of MapgeoAddon's. Positions are in world space less
 * `origin`. The caller frees `*lights`. */
bool lighting_read_lights(const struct file *file, const struct settings *settings,
                          const double origin[3], struct light **lights, size_t *count,
                          struct report *report, struct error *error);

/* The sky that settings->sky describes; black if none. The caller frees sky->pixels. */
bool lighting_read_sky(const struct files *files, const struct settings *settings, struct sky *sky,
                       struct report *report, struct error *error);

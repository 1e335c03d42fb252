/* Brings the probes' light to the pixels, without ever crossing an edge. */
#pragma once

#include "worker/gi2d/light/canvas.h"
#include "worker/gi2d/light/probes.h"

/* Returns the light of each of the canvas's points, for the caller to free. That of a buried one
 * means nothing. The canvas holds whole rows of the image, and `rows` must cover them. */
vec3 *spread_probes(const struct probe_rows *rows, const vec3 *light,
                    const struct gathering *gathering, const struct canvas *canvas,
                    struct pool *pool);

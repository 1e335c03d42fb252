/* Denoising a layer with a neural network, which knows nothing of walls.
 *
 * So it never sees the light itself. It gets the samples divided by a guide: the filter's result,
 * blurred along the sheet's links. What is left lies around 1 on both sides of any wall, and holds
 * only the noise and the fine detail. Multiplying by the guide again keeps a dark room dark. */
#pragma once

#include "worker/bakes/lightmap/sheet.h"

/* `light` holds what the filter made of `samples`. A small sheet keeps that. */
void neural_denoise(const struct sheet *sheet, const struct estimates *samples, vec3 *light);

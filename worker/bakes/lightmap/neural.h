/* Denoising a layer with a neural network, which knows nothing of walls.
 *
 * So it never sees the light itself. It gets the filter's result divided by a guide: the same,
 * blurred along the sheet's links. What is left lies around 1 on both sides of any wall, and holds
 * only the noise and the fine detail. Multiplying by the guide again keeps a dark room dark. */
#pragma once

#include "worker/bakes/lightmap/sheet.h"

/* `light` holds the filter's result, which a small sheet keeps. Raw samples would give the network
 * more to work with, but also a larger error: it does not expect their noise to be stratified. */
void neural_denoise(const struct sheet *sheet, vec3 *light);

/* Brings a layer from a coarse sheet to the texels. Where something is close to a node, or its
 * light bends, the texels are sampled too, and what they agree on corrects the interpolation. */
#pragma once

#include "worker/bakes/lightmap/coarse.h"
#include "worker/bakes/lightmap/layer.h"

/* Finishes a layer that is open on `coarse`'s sheet, as layer_finish does, except that
 * `other_light` and the layer's results are by fine texel. */
void refine_finish(const struct coarse *coarse, struct layer *layer, const float *other_light);

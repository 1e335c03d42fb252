/* Texels that nobody can see: inside a solid, or under a rug. They are black, and a bilinear read
 * beside the object would show that as a dark halo. */
#pragma once

#include "worker/bakes/lightmap/sheet.h"

/* Flags the regions that see mostly back faces and get no light, and texels that are crowded.
 * `aimed_light` is each texel's brightness from all but gather rays. */
void buried_find(struct sheet *sheet, const struct sightings *sightings, const float *aimed_light);

/* Gives hidden texels beside open ones those texels' values, in each of `images`. It also
 * stops light at walls that are thinner than a texel. The first image decides which neighbours
 * count. */
void buried_fill(const struct sheet *sheet, vec3 *const *images, size_t image_count);

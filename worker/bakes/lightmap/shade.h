/* From an open sheet to its finished images. */
#pragma once

#include "worker/bakes/lightmap/images.h"
#include "worker/bakes/lightmap/sheet.h"

/* Gives each wanted image as a new array with a value for each texel, and NULL for the others. */
void sheet_shade(struct sheet *sheet, vec3 *images[IMAGE_COUNT]);

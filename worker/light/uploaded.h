/* A lightmap from an earlier bake, which stands in for the light on the scene's front faces. */
#pragma once

#include "worker/base/half.h"
#include "worker/scene/scene.h"

#define UPLOADED_MOST_PAGES 64

struct uploaded_page {
    float scale;        /* irradiance / pi is a half times this */
    const half *planes; /* all red, all green, then all blue, each from the top row */
};

/* A read-only view. Every region of the geometry must be on one of the pages. */
struct uploaded {
    const struct geometry *geometry;
    size_t width, height, page_count;
    struct uploaded_page pages[UPLOADED_MOST_PAGES];
};

/* A bilinear read, as a game makes it. Returns false if the lightmap does not cover the triangle.
 * `at` holds the weights of corners 1 and 2. */
bool uploaded_read(const struct uploaded *uploaded, uint32_t triangle, vec2 at, vec3 *light);

/* Reads at points that are spread evenly over the surface that the lightmap covers. */
void uploaded_sample(const struct uploaded *uploaded, vec3 *light, uint32_t count);

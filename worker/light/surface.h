/* What a material does at a point of a triangle. */
#pragma once

#include "worker/scene/scene.h"

struct surfaces {
    const struct geometry *geometry;
    const struct materials *materials;
    float linear[256]; /* decodes sRGB */
};

void surfaces_init(struct surfaces *surfaces, const struct geometry *geometry,
                   const struct materials *materials);

static inline bool material_is_sheer(const struct material *material)
{
    return material->alpha_mode != ALPHA_OPAQUE || v3_largest(material->transmission) > 0;
}

static inline bool material_emits(const struct material *material)
{
    return v3_largest(material->emission) > 0;
}

static inline const struct material *surface_material(const struct surfaces *surfaces,
                                                      uint32_t triangle)
{
    return &surfaces->materials->items[surfaces->materials->of_triangle[triangle]];
}

/* `at` holds the weights of corners 1 and 2. Albedo and emission are already reduced by the
 * share of the point that is not there, where alpha is below 1. */
vec3 surface_albedo(const struct surfaces *surfaces, uint32_t triangle, vec2 at);
vec3 surface_emission(const struct surfaces *surfaces, uint32_t triangle, vec2 at);
vec3 surface_passing(const struct surfaces *surfaces, uint32_t triangle, vec2 at);

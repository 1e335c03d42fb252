/* The sky as a light. */
#pragma once

#include "worker/light/arrival.h"
#include "worker/scene/scene.h"

struct sky_light {
    struct sky sky;
    /* Running sums for aiming at an image's bright parts: over the rows, and along each row. NULL
     * if the sky is even enough for gather rays alone. */
    float *rows, *columns;
    float dull;  /* brightness up to this is left to gather rays */
    float total; /* the integral of the brightness above it */
};

void sky_light_build(struct sky_light *light, const struct sky *sky);
void sky_light_clear(struct sky_light *light);

/* The aimed share of the light from one random direction. Needs `rows`. */
struct arrival sky_sample(const struct sky_light *light, vec3 normal, vec2 random);

vec3 sky_image_gathered(const struct sky_light *light, vec3 normal, vec3 direction);

/* The share of the radiance that is left to a gather ray from a receiver with this normal. */
static inline vec3 sky_gathered(const struct sky_light *light, vec3 normal, vec3 direction)
{
    return light->sky.pixels ? sky_image_gathered(light, normal, direction) : light->sky.color;
}

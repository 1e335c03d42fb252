/* The light of one lamp or sun. */
#pragma once

#include "worker/light/arrival.h"
#include "worker/scene/scene.h"

static inline bool lamp_is_area(const struct light *lamp)
{
    return lamp->type == LIGHT_RECTANGLE || lamp->type == LIGHT_DISC;
}

/* Whether its shadows have no penumbra. */
static inline bool lamp_is_hard(const struct light *lamp)
{
    return !lamp_is_area(lamp) && lamp->radius == 0;
}

/* A spot's cone or an area's cosine, 0 to 1, for a receiver that sees the lamp in `direction`. */
static inline float lamp_beam(const struct light *lamp, vec3 direction)
{
    if (lamp->type == LIGHT_POINT || lamp->type == LIGHT_SUN)
        return 1;
    float cosine = -v3_dot(lamp->direction, direction);
    if (lamp_is_area(lamp))
        return maxf(cosine, 0);
    float width = maxf(lamp->cos_inner - lamp->cos_outer, 0.001f);
    float t = clampf((cosine - lamp->cos_outer) / width, 0, 1);
    if (lamp->fade == FADE_SQUARE)
        return t * t;
    return t * t * (3 - 2 * t) * (lamp->fade == FADE_SMOOTH ? 1 : maxf(cosine, 0));
}

/* glTF's window, which takes a lamp's light to 0 at its range. */
static inline float lamp_window(const struct light *lamp, float distance_squared)
{
    float ratio = distance_squared / (lamp->range * lamp->range);
    return maxf(1 - ratio * ratio, 0);
}

/* As if all the light came from the lamp's centre. */
static inline struct arrival lamp_from_center(const struct light *lamp, vec3 position)
{
    if (lamp->type == LIGHT_SUN)
        return (struct arrival){v3_scale(lamp->direction, -1), INFINITY, lamp->intensity};
    vec3 to = v3_sub(lamp->position, position);
    float squared = maxf(v3_dot(to, to), 1e-20f), distance = sqrtf(squared);
    vec3 direction = v3_scale(to, 1 / distance);
    float share = lamp_beam(lamp, direction) * lamp_window(lamp, squared) /
                  maxf(squared, lamp->radius * lamp->radius);
    return (struct arrival){direction, distance, v3_scale(lamp->intensity, share)};
}

/* From one point of the lamp. The mean over `random` is the lamp's whole light. */
struct arrival lamp_sample(const struct light *lamp, vec3 position, vec2 random);

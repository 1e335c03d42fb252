#include "worker/light/fan.h"

/* A disc's strata are about square when its angle has this many times the cuts of its radius. */
#define POLAR_ASPECT 3.0f

/* A smooth normal leans, so part of its hemisphere is behind the face. This squeezes the disc of
 * directions into the part that is in front (as Heitz 2018 does), so that an even sky stays even
 * and no direction counts twice. `lean` is the face's normal along the tangents. */
INLINED vec2 squeeze(vec2 point, vec2 lean, float cosine)
{
    vec2 axis = v2_scale(lean, 1 / sqrtf(v2_dot(lean, lean) + FLT_MIN));
    float aside = v2_cross(axis, point), rim = sqrtf(maxf(1 - aside * aside, 0));
    return v2_add(point, v2_scale(axis, (1 - cosine) / 2 * (rim - v2_dot(point, axis))));
}

/* `in_air` is 0 or 1, so that there is no branch. In the air, `face` is zero. */
INLINED vec3 direction_of(vec2 random, float in_air, vec3 tangent, vec3 bitangent, vec3 normal,
                          vec3 face)
{
    float level = 1 - 2 * random.x, squared = random.x + in_air * (1 - level * level - random.x);
    vec2 around =
        squeeze(v2_scale(circle_point(random.y), sqrtf(squared)),
                (vec2){v3_dot(face, tangent), v3_dot(face, bitangent)}, v3_dot(face, normal));
    float height = in_air * level + (1 - in_air) * sqrtf(maxf(1 - v2_dot(around, around), 1e-6f));
    return v3_madd(v3_madd(v3_scale(normal, height), tangent, around.x), bitangent, around.y);
}

vec3 fan_direction(const struct site *site, vec2 random)
{
    vec3 tangent, bitangent;
    v3_basis(site->normal, &tangent, &bitangent);
    return direction_of(random, 0, tangent, bitangent, site->normal, site->face);
}

/* Neighbours share strata only if their tangents agree. v3_basis flips at a plane that holds the
 * normals of floors, where rounding would flip it from one site to the next. This turns about one
 * odd axis instead, and falls back on a second at that axis itself. */
WIDE_KERNEL static void make_tangents(struct fan *fan)
{
    for (size_t i = 0; i < (fan->at.count + LANES - 1) / LANES * LANES; i++) {
        vec3 normal = site_get(fan->at.normal, i),
             tangent = v3_cross((vec3){0.48f, 0.6f, 0.64f}, normal);
        float at_axis = v3_dot(tangent, tangent) < 1e-4f ? 1 : 0;
        tangent = v3_madd(tangent, v3_cross((vec3){1, 0, 0}, normal), at_axis);
        tangent = v3_scale(tangent, 1 / sqrtf(v3_dot(tangent, tangent) + FLT_MIN));
        site_set(fan->tangent, i, tangent);
        site_set(fan->bitangent, i, v3_cross(normal, tangent));
    }
}

void fan_begin(struct fan *fan, const struct pattern *pattern, const struct site *sites,
               size_t count, uint32_t samples, uint32_t seed)
{
    fan->pattern = pattern;
    fan->at.count = 0;
    fan->samples = count ? samples : 0;
    fan->seed = seed;
    fan->next_sample = 0;
    fan->in_air = count && site_is_in_air(&sites[0]);
    for (size_t i = 0; i < count; i++) {
        receivers_add(&fan->at, &sites[i]);
        site_set(fan->span_u, i, sites[i].span_u);
        site_set(fan->span_v, i, sites[i].span_v);
        if (fan->in_air)
            site_set(fan->at.normal, i, (vec3){0, 1, 0});
        fan->place[i] = sites[i].pattern;
    }
    make_tangents(fan);
}

/* Appends one stratum's rays. Whole vectors are written, so some land past the last. */
WIDE_KERNEL static void make_rays(const struct fan *restrict fan, struct stratum stratum, float far,
                                  struct rays *restrict rays)
{
    size_t start = rays->count, count = (fan->at.count + LANES - 1) / LANES * LANES;
    float x[FAN_MOST_SITES], y[FAN_MOST_SITES], in_air = fan->in_air;
    const struct pattern *restrict pattern = fan->pattern;
    for (size_t i = 0; i < count; i++) {
        vec2 random = pattern_point(pattern, &stratum, fan->place[i]);
        x[i] = random.x;
        y[i] = random.y;
    }
    for (size_t i = 0; i < count; i++) {
        rays_set(rays->origin, start + i,
                 pattern_spread(&stratum, fan->place[i], site_get(fan->at.position, i),
                                site_get(fan->span_u, i), site_get(fan->span_v, i)));
        rays_set(rays->direction, start + i,
                 direction_of((vec2){x[i], y[i]}, in_air, site_get(fan->tangent, i),
                              site_get(fan->bitangent, i), site_get(fan->at.normal, i),
                              site_get(fan->at.face, i)));
        rays->near[start + i] = 0;
        rays->far[start + i] = far;
        rays->owner[start + i] = (uint32_t)i;
    }
    for (size_t i = 0; i < count; i++)
        rays->weight[start + i] = v3_splat(1);
    rays->count += fan->at.count;
}

bool fan_next(struct fan *fan, float far, struct rays *rays)
{
    rays->count = 0;
    while (fan->next_sample < fan->samples && rays->count + fan->at.count <= RAY_BATCH)
        make_rays(fan, pattern_stratum(fan->next_sample++, fan->samples, POLAR_ASPECT, fan->seed),
                  far, rays);
    return rays->count > 0;
}

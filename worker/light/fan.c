#include "worker/light/fan.h"

/* A disc's strata are about square when its angle has this many times the cuts of its radius. */
#define POLAR_ASPECT 3.0f

typedef float site_vectors[3][FAN_MOST_SITES + LANES];

static inline vec3 get(const site_vectors v, size_t i)
{
    return (vec3){v[0][i], v[1][i], v[2][i]};
}

static inline void set(site_vectors v, size_t i, vec3 value)
{
    v[0][i] = value.x;
    v[1][i] = value.y;
    v[2][i] = value.z;
}

INLINED vec3 direction_of(vec2 random, bool in_air, vec3 tangent, vec3 bitangent, vec3 normal,
                          vec3 face)
{
    float cosine = sqrtf(1 - random.x), height = in_air ? 1 - 2 * random.x : cosine;
    vec2 around = v2_scale(circle_point(random.y), sqrtf(maxf(1 - height * height, 0)));
    vec3 direction =
        v3_madd(v3_madd(v3_scale(normal, height), tangent, around.x), bitangent, around.y);
    /* A smooth normal sends some rays into the face. Mirroring them keeps an even sky even. */
    return v3_madd(direction, face, -2 * minf(v3_dot(direction, face), 0));
}

vec3 fan_direction(const struct site *site, vec2 random)
{
    vec3 tangent, bitangent;
    v3_basis(site->normal, &tangent, &bitangent);
    return direction_of(random, false, tangent, bitangent, site->normal, site->face);
}

void fan_begin(struct fan *fan, const struct pattern *pattern, const struct site *sites,
               size_t count, uint32_t samples, uint32_t seed)
{
    fan->pattern = pattern;
    fan->count = count;
    fan->samples = count ? samples : 0;
    fan->seed = seed;
    fan->next_sample = 0;
    fan->in_air = count && site_is_in_air(&sites[0]);
    for (size_t i = 0; i < count; i++) {
        vec3 normal = fan->in_air ? (vec3){0, 1, 0} : sites[i].normal, tangent, bitangent;
        /* Neighbours share strata only if their tangents agree. v3_basis flips at a plane that
         * holds the normals of floors, where rounding would flip it from one site to the next. */
        vec3 lean = v3_normalize(v3_cross((vec3){0.48f, 0.6f, 0.64f}, normal));
        if (v3_dot(lean, lean) > 0.5f) {
            tangent = lean;
            bitangent = v3_cross(normal, tangent);
        } else {
            v3_basis(normal, &tangent, &bitangent);
        }
        set(fan->position, i, sites[i].position);
        set(fan->span_u, i, sites[i].span_u);
        set(fan->span_v, i, sites[i].span_v);
        set(fan->tangent, i, tangent);
        set(fan->bitangent, i, bitangent);
        set(fan->normal, i, normal);
        set(fan->face, i, sites[i].face);
        fan->place[i] = sites[i].pattern;
    }
}

/* Makes the rays of sites `first` to `first + LANES`, whether or not there are that many. */
WIDE_KERNEL static void make_rays(const struct fan *restrict fan,
                                  const struct stratum *restrict stratum, size_t first,
                                  float origins[restrict 3][LANES],
                                  float directions[restrict 3][LANES])
{
    float x[LANES], y[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        vec2 random = pattern_point(fan->pattern, stratum, fan->place[first + lane]);
        x[lane] = random.x;
        y[lane] = random.y;
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        size_t i = first + lane;
        lane_set(origins, lane,
                 pattern_spread(stratum, fan->place[i], get(fan->position, i), get(fan->span_u, i),
                                get(fan->span_v, i)));
    }
    bool in_air = fan->in_air;
    for (size_t lane = 0; lane < LANES; lane++) {
        size_t i = first + lane;
        lane_set(directions, lane,
                 direction_of((vec2){x[lane], y[lane]}, in_air, get(fan->tangent, i),
                              get(fan->bitangent, i), get(fan->normal, i), get(fan->face, i)));
    }
}

bool fan_next(struct fan *fan, float far, struct rays *rays)
{
    rays->count = 0;
    for (; fan->next_sample < fan->samples && rays->count + fan->count <= RAY_BATCH;
         fan->next_sample++) {
        struct stratum stratum =
            pattern_stratum(fan->next_sample, fan->samples, POLAR_ASPECT, fan->seed);
        for (size_t first = 0; first < fan->count; first += LANES) {
            float origins[3][LANES], directions[3][LANES];
            make_rays(fan, &stratum, first, origins, directions);
            for (size_t lane = 0; lane < LANES && first + lane < fan->count; lane++)
                rays_push(rays, lane_get(origins, lane), lane_get(directions, lane), far,
                          v3_splat(1), (uint32_t)(first + lane));
        }
    }
    return rays->count > 0;
}

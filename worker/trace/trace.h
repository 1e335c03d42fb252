/* Rays against a scene's triangles, a batch at a time. Nothing else calls Embree. */
#pragma once

#include "worker/scene/scene.h"

enum {
    LANES = 8,
    RAY_BATCH = 256
};

#define NO_TRIANGLE UINT32_MAX

/* With room to write a whole vector past the last ray. */
enum {
    RAY_ROOM = RAY_BATCH + LANES
};
typedef float ray_vectors[3][RAY_ROOM];

/* Neighbours in a batch travel together, so order rays to start and point alike. */
struct rays {
    ray_vectors origin, direction;
    float near[RAY_ROOM], far[RAY_ROOM];
    ray_vectors face; /* of the hit: its front normal, of any length */
    float u[RAY_ROOM], v[RAY_ROOM];
    uint32_t triangle[RAY_ROOM];
    vec3 weight[RAY_ROOM];    /* what the ray carries */
    uint32_t owner[RAY_ROOM]; /* the caller's own */
    size_t count;
    bool scattered; /* neighbours have nothing in common, so do not wait for each other */
};

/* How a triangle treats rays. */
enum trace_class {
    TRACE_ABSENT,
    TRACE_OPAQUE,
    TRACE_SHEER
};

struct trace_rules {
    const uint8_t *classes; /* per triangle; read during tracer_new alone */
    /* The share of light that passes a point of a sheer triangle. Called from any thread. */
    vec3 (*passing)(const void *context, uint32_t triangle, vec2 at);
    const void *context;
};

struct tracer;

/* `geometry`'s arrays and the rules' context must outlive the tracer. */
struct tracer *tracer_new(const struct geometry *geometry, const struct trace_rules *rules,
                          struct error *error);
void tracer_free(struct tracer *tracer);

/* Finds each ray's first hit, passing only what is wholly clear. `far` becomes its distance in
 * lengths of the direction; `triangle` is NO_TRIANGLE for a miss. */
void trace_nearest(const struct tracer *tracer, struct rays *rays);

/* Multiplies each ray's weight by the share of light that gets along it. */
void trace_shadow(const struct tracer *tracer, struct rays *rays);

struct hit {
    uint32_t triangle;
    float distance;
    vec3 face;
    vec2 at; /* the weights of corners 1 and 2 */
};

static inline bool hit_is_front(struct hit hit, vec3 direction)
{
    return hit.triangle != NO_TRIANGLE && v3_dot(hit.face, direction) < 0;
}

static inline bool hit_is_back(struct hit hit, vec3 direction)
{
    return hit.triangle != NO_TRIANGLE && !hit_is_front(hit, direction);
}

/* For the rare ray that has no batch. */
struct hit trace_one(const struct tracer *tracer, vec3 origin, vec3 direction, float far);

/* The part of a ball that lies between two heights above its centre. */
struct slab {
    vec3 center, up; /* `up` is a unit vector */
    float radius, low, high;
};

/* True only if no triangle enters the slab. It may be false when none does. */
bool trace_is_clear(const struct tracer *tracer, const struct slab *slab);

static inline vec3 rays_get(const ray_vectors v, size_t i)
{
    return (vec3){v[0][i], v[1][i], v[2][i]};
}

static inline void rays_set(ray_vectors v, size_t i, vec3 value)
{
    v[0][i] = value.x;
    v[1][i] = value.y;
    v[2][i] = value.z;
}

static inline vec3 rays_origin(const struct rays *rays, size_t i)
{
    return rays_get(rays->origin, i);
}

static inline vec3 rays_direction(const struct rays *rays, size_t i)
{
    return rays_get(rays->direction, i);
}

static inline struct hit rays_hit(const struct rays *rays, size_t i)
{
    return (struct hit){
        rays->triangle[i], rays->far[i], rays_get(rays->face, i), {rays->u[i], rays->v[i]}};
}

static inline bool rays_hit_back(const struct rays *rays, size_t i)
{
    return v3_dot(rays_get(rays->face, i), rays_direction(rays, i)) > 0;
}

/* The batch must have room. */
static inline void rays_push(struct rays *rays, vec3 origin, vec3 direction, float far, vec3 weight,
                             uint32_t owner)
{
    size_t i = rays->count++;
    rays_set(rays->origin, i, origin);
    rays_set(rays->direction, i, direction);
    rays->near[i] = 0;
    rays->far[i] = far;
    rays->weight[i] = weight;
    rays->owner[i] = owner;
}

/* Asks whether two points see each other. After trace_shadow, rays_is_open answers. */
static inline void rays_push_segment(struct rays *rays, vec3 from, vec3 to, uint32_t owner)
{
    rays_push(rays, from, v3_sub(to, from), 1, v3_splat(1), owner);
}

static inline bool rays_is_open(const struct rays *rays, size_t i)
{
    return v3_mean(rays->weight[i]) > 0.9f;
}

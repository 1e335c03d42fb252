/* Rays against a scene's triangles, a batch at a time. Nothing else calls Embree. */
#pragma once

#include "worker/scene/scene.h"

enum {
    LANES = 8,
    RAY_BATCH = 256
};

#define NO_TRIANGLE UINT32_MAX

/* Neighbours in a batch travel together, so order rays to start and point alike. */
struct ray_packet {
    _Alignas(32) float origin[3][LANES];
    float near[LANES], direction[3][LANES], time[LANES], far[LANES];
    uint32_t mask[LANES], id[LANES], flags[LANES];
    float face[3][LANES]; /* of the hit: its front normal, of any length */
    float u[LANES], v[LANES];
    uint32_t triangle[LANES];
    uint32_t geometry[LANES], reserved[2][LANES];
};

/* Needs 32-byte alignment: keep it on the stack or in memory from rays_alloc. */
struct rays {
    struct ray_packet packets[RAY_BATCH / LANES];
    vec3 weight[RAY_BATCH];    /* what the ray carries */
    uint32_t owner[RAY_BATCH]; /* the caller's own */
    size_t count;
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

/* Multiplies each ray's weight by the share of light that gets along it. Spoils `far`. */
void trace_shadow(const struct tracer *tracer, struct rays *rays);

struct hit {
    uint32_t triangle;
    float distance;
    vec3 face;
};

/* For the rare ray that has no batch. */
struct hit trace_one(const struct tracer *tracer, vec3 origin, vec3 direction, float far);

/* Zeroed memory for structs that hold batches; release it with free(). */
void *rays_alloc(size_t count, size_t size);

static inline vec3 lane_get(const float v[3][LANES], size_t lane)
{
    return (vec3){v[0][lane], v[1][lane], v[2][lane]};
}

static inline void lane_set(float v[3][LANES], size_t lane, vec3 value)
{
    v[0][lane] = value.x;
    v[1][lane] = value.y;
    v[2][lane] = value.z;
}

static inline vec3 rays_origin(const struct rays *rays, size_t i)
{
    return lane_get(rays->packets[i / LANES].origin, i % LANES);
}

static inline vec3 rays_direction(const struct rays *rays, size_t i)
{
    return lane_get(rays->packets[i / LANES].direction, i % LANES);
}

static inline struct hit rays_hit(const struct rays *rays, size_t i)
{
    const struct ray_packet *packet = &rays->packets[i / LANES];
    size_t lane = i % LANES;
    return (struct hit){packet->triangle[lane], packet->far[lane], lane_get(packet->face, lane)};
}

/* The weights of corners 1 and 2 at the hit. */
static inline vec2 rays_hit_at(const struct rays *rays, size_t i)
{
    return (vec2){rays->packets[i / LANES].u[i % LANES], rays->packets[i / LANES].v[i % LANES]};
}

/* The batch must have room. */
static inline void rays_push(struct rays *rays, vec3 origin, vec3 direction, float far, vec3 weight,
                             uint32_t owner)
{
    size_t i = rays->count++, lane = i % LANES;
    struct ray_packet *packet = &rays->packets[i / LANES];
    lane_set(packet->origin, lane, origin);
    lane_set(packet->direction, lane, direction);
    packet->near[lane] = 0;
    packet->far[lane] = far;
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

/* Light at a grid of points in the air, for probes, volumes and the light grid. Chunks sample runs
 * of the points; a later stage joins them, filters, and fills in those that are inside solids. */
#pragma once

#include "worker/light/gather.h"
#include "worker/task/task.h"

/* Points that have been sampled together. Each array of light has response_values for each. */
struct lattice_group {
    struct gatherer *gatherer;
    size_t count;
    struct site sites[FAN_MOST_SITES]; /* where they were sampled */
    size_t points[FAN_MOST_SITES];
    vec3 *sharp;             /* light that is never filtered */
    vec3 *halves[2];         /* two estimates of the rest */
    uint32_t rays, seeds[2]; /* of each estimate */
};

struct lattice {
    int counts[3]; /* the first runs fastest */
    enum response response;
    bool scattered; /* the points are no grid, and have no neighbours */
    /* The rest is for sampling alone. */
    vec3 (*position)(const void *context, size_t point);
    /* May change the light of a group, on any thread. May be NULL. */
    void (*amend)(const void *context, const struct lattice_group *group);
    const void *context;
    const struct gather_plan *plan;
    const struct lamp_set *lamps; /* whose direct light is part of the values */
    bool shuns_lamps;             /* a point right at one of them is sampled a little way off */
    uint32_t rays;
    float step; /* between points, and the farthest that one is moved out of a solid */
};

static inline size_t lattice_size(const struct lattice *lattice)
{
    return (size_t)lattice->counts[0] * (size_t)lattice->counts[1] * (size_t)lattice->counts[2];
}

static inline size_t lattice_stride(const struct lattice *lattice, int axis)
{
    return axis == 0 ? 1
                     : (size_t)lattice->counts[0] * (size_t)(axis == 1 ? 1 : lattice->counts[1]);
}

static inline int lattice_place(const struct lattice *lattice, size_t point, int axis)
{
    return (int)(point / lattice_stride(lattice, axis) % (size_t)lattice->counts[axis]);
}

/* Rays a point: `given` unless that is 0. Sparse points get more, as the filter has less to share.
 */
uint32_t lattice_rays(const struct settings *settings, int given, size_t count);

/* Adds the stage that calls lattice_sample, with what bounce_load needs, and returns it borrowed.
 */
json_t *lattice_plan(json_t *plan, const char *name, const char *activity,
                     const struct lattice *lattice, const struct geometry *geometry,
                     const struct settings *settings);

/* Samples the task's span of the points into an output called "points", counting them as units. */
void lattice_sample(struct task *task, const struct lattice *lattice);

struct lattice_light {
    vec3 *values;      /* response_values for each point */
    uint32_t *sources; /* the point whose light each has most of: itself, unless it was filled */
    bool *valid;       /* whether each was measured in its own place, in the open */
};

/* Reads the "points" of all chunks of `stage`. `unseen`, if not NULL, is each point's brightness
 * from light that is not in its values. Release the result with lattice_light_clear. */
bool lattice_finish(struct task *task, const char *stage, const struct lattice *lattice,
                    const float *unseen, struct lattice_light *light, struct error *error);
void lattice_light_clear(struct lattice_light *light);

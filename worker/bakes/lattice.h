/* Light at a grid of points in the air, for probes and the light grid. Chunks sample runs of the
 * points; a later stage joins them, filters, and fills in the points that are inside solids. */
#pragma once

#include "worker/light/gather.h"
#include "worker/task/task.h"

struct lattice {
    int counts[3]; /* the first runs fastest */
    enum response response;
    /* The rest is for sampling alone. */
    vec3 (*position)(const void *context, size_t point);
    const void *context;
    const struct gather_plan *plan;
    const struct lamp_set *lamps; /* whose direct light is part of the values */
    uint32_t rays;
};

static inline size_t lattice_size(const struct lattice *lattice)
{
    return (size_t)lattice->counts[0] * (size_t)lattice->counts[1] * (size_t)lattice->counts[2];
}

/* Samples the task's span of the points into an output called "points", counting them as units. */
void lattice_sample(struct task *task, const struct lattice *lattice);

struct lattice_light {
    vec3 *values;      /* response_values for each point */
    uint32_t *sources; /* the point whose light each has: itself, unless it is buried */
};

/* Reads the "points" of all chunks of `stage`. The caller frees both arrays. */
bool lattice_finish(struct task *task, const char *stage, const struct lattice *lattice,
                    struct lattice_light *light, struct error *error);

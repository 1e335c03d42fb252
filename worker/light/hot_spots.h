/* A lamp close to a wall makes a small spot that is far brighter than the room. Gather rays would
 * meet it rarely, and each time leave a blotch. So the lamps that bounce are dimmed within their
 * `hot` distance, and what that takes away becomes small lights on those surfaces, which are aimed
 * for (Keller's instant radiosity, 1997). */
#pragma once

#include "worker/light/lamp.h"
#include "worker/light/surface.h"
#include "worker/light/tree.h"
#include "worker/trace/trace.h"

struct hot_spots {
    struct light *lights; /* by the tree's ids */
    struct tree tree;
};

/* Also fills each lamp's hot distance: 0 if it has no such spot. */
void hot_spots_build(struct hot_spots *spots, const struct tracer *tracer,
                     const struct surfaces *surfaces, const struct lights *lamps, float *distances);
void hot_spots_clear(struct hot_spots *spots);

/* The share of a lamp's light that is left to bounce in the usual way. */
static inline float hot_spots_left(float hot_distance, float distance)
{
    return minf(distance * distance / (hot_distance * hot_distance), 1);
}

/* A scene made ready for rays. Read-only once built. */
#pragma once

#include "worker/light/emitters.h"
#include "worker/light/hot_spots.h"
#include "worker/light/lamp_set.h"
#include "worker/light/pattern.h"
#include "worker/light/sky.h"
#include "worker/trace/trace.h"

struct world {
    const struct geometry *geometry;
    struct surfaces surfaces;
    struct tracer *tracer;
    struct lamp_set lamps[3]; /* by enum lamp_use */
    struct emitters emitters;
    struct hot_spots hot_spots;
    struct sky_light sky;
    struct pattern pattern;
};

/* Rays meet only instances that have all the flags of `blocking`, and if that includes
 * INSTANCE_CASTS_SHADOWS, only materials that cast them. The views must outlive the world. */
struct world *world_new(const struct geometry *geometry, const struct materials *materials,
                        const struct lights *lights, uint32_t blocking, struct error *error);

/* The same as in a visibility layer other than 0. */
struct world *world_new_in(uint32_t layer, const struct geometry *geometry,
                           const struct materials *materials, const struct lights *lights,
                           uint32_t blocking, struct error *error);
void world_free(struct world *world);

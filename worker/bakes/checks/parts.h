/* The checks. Each needs load_world, and warns through task->report. */
#pragma once

#include "worker/bakes/loaded.h"
#include "worker/base/random.h"

/* A wrong unit, and windows with no sky. */
void check_rooms(struct task *task);
void check_glass(struct task *task);
void check_buried_lamps(struct task *task);

/* Whole meshes, which it marks by their numbers; and then parts of the others. */
void check_facing(struct task *task, bool *named_meshes);
void check_flipped_parts(struct task *task, const bool *named_meshes);

/* Notes the pages, the memory and the largest meshes. */
bool note_needs(struct task *task, struct error *error);

/* One of `count` directions that cover the sphere evenly. Each seed turns them about Y. */
static inline vec3 spread_direction(uint32_t index, uint32_t count, uint32_t seed)
{
    float y = 1 - (2 * (float)index + 1) / (float)count;
    vec2 around = circle_point(random_unit(index * 0x9e3779b9U + random_hash(seed)));
    around = v2_scale(around, sqrtf(1 - y * y));
    return (vec3){around.x, y, around.y};
}

/* Whether it has texels, and rays can meet it. */
static inline bool instance_is_checked(const struct instance *instance)
{
    const uint32_t wanted = INSTANCE_LIGHTMAPPED | INSTANCE_CASTS_SHADOWS;
    return (instance->flags & wanted) == wanted && !instance_layer(instance);
}

/* Lamps whose light cannot get out of a solid. */
#include "worker/bakes/checks/parts.h"

enum {
    RAYS = 48,
    /* A solid may be open where it stands on a floor, or hold other things. */
    MOST_FRONTS = RAYS / 4
};

/* A triangle of the solid around the lamp, or NO_TRIANGLE. */
static uint32_t find_solid(const struct world *world, const struct light *lamp)
{
    uint32_t solid = NO_TRIANGLE;
    float nearest = INFINITY;
    for (uint32_t i = 0, fronts = 0; i < RAYS; i++) {
        vec3 direction = spread_direction(i, RAYS, 0);
        if (lamp_is_area(lamp) && v3_dot(direction, lamp->direction) < 0)
            direction = v3_scale(direction, -1);
        /* A lamp that is larger than its bulb does shine. */
        struct hit hit = trace_one(world->tracer, v3_madd(lamp->position, direction, lamp->radius),
                                   direction, INFINITY);
        fronts += hit_is_front(hit, direction);
        if (hit.triangle == NO_TRIANGLE || fronts > MOST_FRONTS ||
            material_is_sheer(surface_material(&world->surfaces, hit.triangle)))
            return NO_TRIANGLE;
        if (hit_is_back(hit, direction) && hit.distance < nearest) {
            nearest = hit.distance;
            solid = hit.triangle;
        }
    }
    return solid;
}

void check_buried_lamps(struct task *task)
{
    const struct loaded *loaded = task->loaded;
    const struct geometry *geometry = &loaded->geometry;
    struct names names = {0};
    for (size_t i = 0; i < loaded->lights.count; i++) {
        const struct light *lamp = &loaded->lights.items[i];
        if (lamp->type == LIGHT_SUN || v3_largest(lamp->intensity) == 0)
            continue;
        uint32_t solid = find_solid(loaded->world, lamp);
        if (solid == NO_TRIANGLE)
            continue;
        char remark[40];
        snprintf(remark, sizeof remark, "in \"%.34s\"",
                 geometry->names + geometry->instances[geometry_instance_of(geometry, solid)].name);
        names_add(&names, lamp->name, remark);
    }
    if (names.count)
        report_warn(&task->report,
                    "Some lights are inside a solid, so their light does not get out: %s. Move "
                    "them, or set shadows to false for that node in rules.nodes. If the solid is a "
                    "room, flip its faces.",
                    names.text);
}

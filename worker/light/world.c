#include "worker/light/world.h"

#include "common/memory.h"

static vec3 passing(const void *surfaces, uint32_t triangle, vec2 at)
{
    return surface_passing(surfaces, triangle, at);
}

static uint8_t *classify(const struct surfaces *surfaces, uint32_t blocking, uint32_t layer)
{
    const struct geometry *geometry = surfaces->geometry;
    uint8_t *classes = mem_alloc(geometry->triangle_count, 1);
    for (size_t i = 0; i < geometry->instance_count; i++) {
        const struct instance *instance = &geometry->instances[i];
        if ((instance->flags & blocking) != blocking || instance->absent >> layer & 1)
            continue;
        uint32_t end = instance->first_triangle + instance->triangle_count;
        for (uint32_t triangle = instance->first_triangle; triangle < end; triangle++) {
            const struct material *material = surface_material(surfaces, triangle);
            if ((material->casts_shadows || !(blocking & INSTANCE_CASTS_SHADOWS)) &&
                geometry_area(geometry, triangle) > 0)
                classes[triangle] = material_is_sheer(material) ? TRACE_SHEER : TRACE_OPAQUE;
        }
    }
    return classes;
}

struct world *world_new_in(uint32_t layer, const struct geometry *geometry,
                           const struct materials *materials, const struct lights *lights,
                           uint32_t blocking, struct error *error)
{
    struct world *world = mem_alloc(1, sizeof *world);
    world->geometry = geometry;
    surfaces_init(&world->surfaces, geometry, materials);
    uint8_t *classes = classify(&world->surfaces, blocking, layer);
    struct trace_rules rules = {classes, passing, &world->surfaces};
    world->tracer = tracer_new(geometry, &rules, error);
    emitters_build(&world->emitters, &world->surfaces, classes);
    free(classes);
    if (!world->tracer) {
        world_free(world);
        return NULL;
    }
    float *hot_distances = mem_alloc(lights->count, sizeof *hot_distances);
    hot_spots_build(&world->hot_spots, world->tracer, &world->surfaces, lights, hot_distances);
    for (size_t use = 0; use < COUNT_OF(world->lamps); use++)
        lamp_set_build(&world->lamps[use], lights->items, hot_distances, lights->count,
                       (enum lamp_use)use);
    free(hot_distances);
    sky_light_build(&world->sky, &lights->sky);
    pattern_init(&world->pattern);
    return world;
}

struct world *world_new(const struct geometry *geometry, const struct materials *materials,
                        const struct lights *lights, uint32_t blocking, struct error *error)
{
    return world_new_in(0, geometry, materials, lights, blocking, error);
}

void world_free(struct world *world)
{
    if (!world)
        return;
    tracer_free(world->tracer);
    for (size_t use = 0; use < COUNT_OF(world->lamps); use++)
        lamp_set_clear(&world->lamps[use]);
    emitters_clear(&world->emitters);
    hot_spots_clear(&world->hot_spots);
    sky_light_clear(&world->sky);
    free(world);
}

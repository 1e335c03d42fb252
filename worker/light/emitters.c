#include "worker/light/emitters.h"

#include "common/memory.h"
#include "worker/base/random.h"
#include "worker/light/site.h"
#include "worker/trace/trace.h"

enum {
    TEXTURE_PROBES = 32
};

/* Keeps neighbouring samples neighbours, and has no thin end (Heitz 2019). */
static vec2 triangle_point(vec2 random)
{
    return random.y > random.x ? (vec2){random.x / 2, random.y - random.x / 2}
                               : (vec2){random.x - random.y / 2, random.y / 2};
}

static float mean_emission(const struct surfaces *surfaces, uint32_t triangle)
{
    const struct material *material = surface_material(surfaces, triangle);
    float most = v3_mean(material->emission), sum = 0;
    if (material->emission_texture == NO_TEXTURE)
        return most;
    for (int i = 0; i < TEXTURE_PROBES; i++) {
        vec2 random = {((float)i + 0.5f) / TEXTURE_PROBES, fmodf((float)i * 0.618034f + 0.3f, 1)};
        sum += v3_mean(surface_emission(surfaces, triangle, triangle_point(random)));
    }
    /* The probes may have missed a small bright spot. */
    return maxf(sum / TEXTURE_PROBES, most / 1000);
}

static struct tree_light tree_light_of(const struct surfaces *surfaces, uint32_t triangle)
{
    struct facet facet = facet_load(surfaces->geometry, triangle);
    vec3 middle = v3_scale(v3_add(facet.edge1, facet.edge2), 1 / 3.0f);
    vec3 spokes = {v3_length(middle), v3_length(v3_sub(facet.edge1, middle)),
                   v3_length(v3_sub(facet.edge2, middle))};
    return (struct tree_light){
        .center = v3_add(facet.corner, middle),
        .radius = v3_largest(spokes),
        .power = mean_emission(surfaces, triangle) * geometry_area(surfaces->geometry, triangle),
        .range = INFINITY,
        .facing = surface_material(surfaces, triangle)->double_sided ? v3_splat(0) : facet.face,
        .id = triangle};
}

void emitters_build(struct emitters *emitters, const struct surfaces *surfaces,
                    const uint8_t *classes)
{
    *emitters = (struct emitters){.surfaces = surfaces};
    size_t triangle_count = surfaces->geometry->triangle_count;
    ARRAY(struct tree_light) lights = {0};
    for (uint32_t i = 0; i < triangle_count; i++)
        if (material_emits(surface_material(surfaces, i)) &&
            geometry_area(surfaces->geometry, i) > 0)
            ARRAY_PUSH(lights, tree_light_of(surfaces, i));
    if (!lights.count)
        return;
    tree_build(&emitters->tree, lights.items, lights.count);
    emitters->rank_of_triangle = mem_alloc(triangle_count, sizeof(uint32_t));
    memset(emitters->rank_of_triangle, 0xff, triangle_count * sizeof(uint32_t));
    emitters->unseen = mem_alloc(lights.count, sizeof(bool));
    for (uint32_t rank = 0; rank < lights.count; rank++) {
        emitters->rank_of_triangle[lights.items[rank].id] = rank;
        emitters->unseen[rank] = classes[lights.items[rank].id] == TRACE_ABSENT;
    }
    free(lights.items);
}

void emitters_clear(struct emitters *emitters)
{
    tree_clear(&emitters->tree);
    free(emitters->rank_of_triangle);
    free(emitters->unseen);
}

/* Per solid angle, given the chance of picking the triangle. */
static float aimed_density(float chance, vec3 cross, vec3 direction, float distance)
{
    return chance * distance * distance * 2 / fabsf(v3_dot(cross, direction));
}

struct arrival emitters_sample(const struct emitters *emitters, vec3 position, vec3 normal,
                               vec2 random)
{
    struct arrival arrival = {0};
    uint32_t triangle;
    float chance = tree_pick(&emitters->tree, position, normal, &random.x, &triangle);
    if (chance == 0)
        return arrival;
    const struct surfaces *surfaces = emitters->surfaces;
    struct facet facet = facet_load(surfaces->geometry, triangle);
    vec2 at = triangle_point(random);
    vec3 to = v3_sub(facet_point(&facet, at), position);
    float distance = v3_length(to);
    arrival.direction = v3_scale(to, 1 / distance);
    float cosine = -v3_dot(facet.face, arrival.direction);
    if (surface_material(surfaces, triangle)->double_sided)
        cosine = fabsf(cosine);
    if (!(cosine * distance > 2 * facet.clearance))
        return arrival;
    /* The shadow ray stops as far from the emitter's plane as a site would be. */
    arrival.distance = distance * (1 - 0x1p-18f) - facet.clearance / cosine;
    float density =
        aimed_density(chance, v3_cross(facet.edge1, facet.edge2), arrival.direction, distance);
    float share = emitters->unseen[emitters->rank_of_triangle[triangle]]
                      ? 1
                      : aimed_share(density, gather_density(normal, arrival.direction));
    if (density > 0)
        arrival.irradiance = v3_scale(surface_emission(surfaces, triangle, at), share / density);
    return arrival;
}

float emitters_gathered_share(const struct emitters *emitters, vec3 position, vec3 normal,
                              uint32_t triangle, vec3 direction, float distance)
{
    if (!emitters->rank_of_triangle || emitters->rank_of_triangle[triangle] == UINT32_MAX)
        return 1;
    float chance =
        tree_chance(&emitters->tree, position, normal, emitters->rank_of_triangle[triangle]);
    float density = aimed_density(chance, geometry_cross(emitters->surfaces->geometry, triangle),
                                  direction, distance);
    return 1 - aimed_share(density, gather_density(normal, direction));
}

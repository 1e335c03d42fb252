#include "worker/light/emitters.h"

#include "common/memory.h"
#include "worker/base/random.h"
#include "worker/trace/trace.h"

enum {
    TEXTURE_PROBES = 32
};

/* All that a sample needs of a triangle. */
struct emitter {
    vec3 corner, edge1, edge2, face;
    vec3 emission; /* if it is even */
    float area, clearance;
    uint32_t triangle;
    bool even, double_sided;
    bool unseen; /* gather rays pass through it */
};

/* Keeps neighbouring samples neighbours, and has no thin end (Heitz 2019). */
static vec2 triangle_point(vec2 random)
{
    float shift = minf(random.x, random.y) / 2;
    return (vec2){random.x - shift, random.y - shift};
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

static struct emitter emitter_of(const struct surfaces *surfaces, uint32_t triangle, bool unseen)
{
    const struct material *material = surface_material(surfaces, triangle);
    struct facet facet = facet_load(surfaces->geometry, triangle);
    return (struct emitter){.corner = facet.corner,
                            .edge1 = facet.edge1,
                            .edge2 = facet.edge2,
                            .face = facet.face,
                            .emission = material->emission,
                            .area = geometry_area(surfaces->geometry, triangle),
                            .clearance = facet.clearance,
                            .triangle = triangle,
                            .even = material->emission_texture == NO_TEXTURE &&
                                    material->alpha_mode == ALPHA_OPAQUE,
                            .double_sided = material->double_sided,
                            .unseen = unseen};
}

static struct tree_light tree_light_of(const struct surfaces *surfaces,
                                       const struct emitter *emitter, uint32_t id)
{
    vec3 middle = v3_scale(v3_add(emitter->edge1, emitter->edge2), 1 / 3.0f);
    vec3 spokes = {v3_length(middle), v3_length(v3_sub(emitter->edge1, middle)),
                   v3_length(v3_sub(emitter->edge2, middle))};
    return (struct tree_light){.center = v3_add(emitter->corner, middle),
                               .radius = v3_largest(spokes),
                               .power = mean_emission(surfaces, emitter->triangle) * emitter->area,
                               .range = INFINITY,
                               .facing = emitter->double_sided ? v3_splat(0) : emitter->face,
                               .id = id};
}

void emitters_build(struct emitters *emitters, const struct surfaces *surfaces,
                    const uint8_t *classes)
{
    *emitters = (struct emitters){.surfaces = surfaces};
    size_t triangle_count = surfaces->geometry->triangle_count;
    ARRAY(struct emitter) found = {0};
    for (uint32_t i = 0; i < triangle_count; i++)
        if (material_emits(surface_material(surfaces, i)) &&
            geometry_area(surfaces->geometry, i) > 0)
            ARRAY_PUSH(found, emitter_of(surfaces, i, classes[i] == TRACE_ABSENT));
    if (!found.count)
        return;
    emitters->items = found.items;
    struct tree_light *lights = mem_alloc(found.count, sizeof *lights);
    for (uint32_t i = 0; i < found.count; i++)
        lights[i] = tree_light_of(surfaces, &found.items[i], i);
    tree_build(&emitters->tree, lights, found.count);
    emitters->rank_of_triangle = mem_alloc(triangle_count, sizeof(uint32_t));
    memset(emitters->rank_of_triangle, 0xff, triangle_count * sizeof(uint32_t));
    for (uint32_t rank = 0; rank < found.count; rank++)
        emitters->rank_of_triangle[found.items[lights[rank].id].triangle] = rank;
    free(lights);
}

void emitters_clear(struct emitters *emitters)
{
    tree_clear(&emitters->tree);
    free(emitters->items);
    free(emitters->rank_of_triangle);
}

/* Per solid angle, given the chance of picking the triangle and its area as seen. */
static float aimed_density(float chance, float seen_area, float distance)
{
    return chance * distance * distance / seen_area;
}

struct arrival emitters_sample(const struct emitters *emitters, const struct site *site,
                               vec2 random)
{
    struct pick pick = tree_pick(&emitters->tree, &site->position, &site->normal, random.x);
    if (pick.chance == 0)
        return (struct arrival){0};
    const struct emitter *emitter = &emitters->items[pick.id];
    vec2 at = triangle_point((vec2){pick.random, random.y});
    vec3 to = v3_sub(v3_madd(v3_madd(emitter->corner, emitter->edge1, at.x), emitter->edge2, at.y),
                     site->position);
    float distance = v3_length(to);
    vec3 direction = v3_scale(to, 1 / distance);
    float cosine = -v3_dot(emitter->face, direction);
    cosine = emitter->double_sided ? fabsf(cosine) : cosine;
    float density = aimed_density(pick.chance, emitter->area * cosine, distance);
    if (!(cosine * distance > 2 * emitter->clearance && density > 0))
        return (struct arrival){0};
    float share =
        emitter->unseen ? 1 : aimed_share(density, gather_density(site->normal, direction));
    vec3 emission = emitter->even ? emitter->emission
                                  : surface_emission(emitters->surfaces, emitter->triangle, at);
    /* The shadow ray stops as far from the emitter's plane as a site would be. */
    return (struct arrival){direction, distance * (1 - 0x1p-18f) - emitter->clearance / cosine,
                            v3_scale(emission, share / density)};
}

float emitters_gathered_share(const struct emitters *emitters, vec3 position, vec3 normal,
                              uint32_t triangle, vec3 direction, float distance)
{
    if (!emitters->rank_of_triangle || emitters->rank_of_triangle[triangle] == UINT32_MAX)
        return 1;
    float chance =
        tree_chance(&emitters->tree, &position, &normal, emitters->rank_of_triangle[triangle]);
    float seen_area =
        fabsf(v3_dot(geometry_cross(emitters->surfaces->geometry, triangle), direction)) / 2;
    float density = aimed_density(chance, seen_area, distance);
    return 1 - aimed_share(density, gather_density(normal, direction));
}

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
INLINED vec2 triangle_point(vec2 random)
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
INLINED float aimed_density(float chance, float seen_area, float distance)
{
    return chance * distance * distance / seen_area;
}

/* A point of an emitter for each receiver. Flags are 0 or 1. */
struct spots {
    site_vectors point, face, emission;
    float area[FAN_MOST_SITES], clearance[FAN_MOST_SITES];
    float double_sided[FAN_MOST_SITES], unseen[FAN_MOST_SITES];
};

WIDE_KERNEL static void aim_at(const struct spots *restrict spots, const float *restrict chances,
                               const struct receivers *restrict receivers,
                               struct arrivals *restrict arrivals)
{
    for (size_t i = 0; i < receivers->count; i++) {
        vec3 to = v3_sub(site_get(spots->point, i), site_get(receivers->position, i));
        float distance = v3_length(to);
        vec3 direction = v3_scale(to, 1 / distance);
        float cosine = -v3_dot(site_get(spots->face, i), direction);
        cosine = maxf(cosine, -cosine * spots->double_sided[i]);
        float density = aimed_density(chances[i], spots->area[i] * cosine, distance);
        float share =
            aimed_share(density, gather_density(site_get(receivers->normal, i), direction));
        share = maxf(share, spots->unseen[i]) / density;
        share = density > 0 ? share : 0;
        share = cosine * distance > 2 * spots->clearance[i] ? share : 0;
        /* The shadow ray stops as far from the emitter's plane as a site would be. */
        arrivals_set(arrivals, i,
                     (struct arrival){direction,
                                      distance * (1 - 0x1p-18f) - spots->clearance[i] / cosine,
                                      v3_scale(site_get(spots->emission, i), share)});
    }
}

void emitters_sample(const struct emitters *emitters, const struct receivers *receivers,
                     const float *x, const float *y, struct arrivals *arrivals)
{
    struct picks picks;
    struct spots spots;
    tree_pick(&emitters->tree, receivers, x, &picks);
    for (size_t i = 0; i < receivers->count; i++) {
        const struct emitter *emitter = &emitters->items[picks.id[i]];
        vec2 at = triangle_point((vec2){picks.random[i], y[i]});
        site_set(spots.point, i,
                 v3_madd(v3_madd(emitter->corner, emitter->edge1, at.x), emitter->edge2, at.y));
        site_set(spots.face, i, emitter->face);
        site_set(spots.emission, i,
                 emitter->even ? emitter->emission
                               : surface_emission(emitters->surfaces, emitter->triangle, at));
        spots.area[i] = emitter->area;
        spots.clearance[i] = emitter->clearance;
        spots.double_sided[i] = emitter->double_sided;
        spots.unseen[i] = emitter->unseen;
    }
    aim_at(&spots, picks.chance, receivers, arrivals);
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

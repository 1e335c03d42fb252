#include "worker/gi2d/light/walls.h"

#include "worker/base/bundle.h"
#include "worker/gi2d/light/canvas.h"
#include "worker/gi2d/light/exchange.h"

#define RIM_FLOOR_RAYS 128
/* In pixels: the longest edge that is a step, and how far it is blended. */
#define STEP_LENGTH 4.5f
#define STEP_REACH 5.0f
#define LEAST_STEPS 8
/* The reach of light/near.h, in the probes' cells and at most in pixels. */
#define NEAR_CELLS 2.0f
#define MOST_NEAR 16.0f

static bool walls_shine(const struct plane *plane, const struct settings *settings)
{
    bool reflects = false;
    for (size_t i = 0; i < plane->shape_count; i++)
        reflects |= v3_largest(plane->shapes[i].albedo) > 0 ||
                    (!plane->shapes[i].own_color && plane->masks[MASK_ALBEDO]);
    return plane->heading->gathered || (reflects && settings->bounces);
}

static bool floor_shines(const struct settings *settings)
{
    return settings->bounces && settings->gi2d.floor_bounce > 0;
}

bool walls_need_probes(const struct plane *plane, const struct settings *settings)
{
    return walls_shine(plane, settings) || floor_shines(settings);
}

struct baking {
    const struct settings *settings;
    struct gathering gathering;
    const struct element *elements;
    size_t count;
    vec3 *radiance, *rims;
};

/* Fills in the radiance, and adds what it brings to the rims. */
static void bounce(const struct baking *baking, struct pool *pool)
{
    const struct settings *settings = baking->settings;
    const struct element *elements = baking->elements;
    size_t count = baking->count;
    struct exchange *exchange =
        exchange_new(baking->gathering.plane, elements, gather_wall_rays(settings, count),
                     (uint32_t)settings->seed, pool);
    vec3 *reflected = mem_alloc(count, sizeof *reflected), *sent = baking->radiance;
    vec3 *received = mem_alloc(count, sizeof *received);
    for (int pass = 0; pass < settings->bounces; pass++) {
        for (size_t i = 0; i < count; i++)
            sent[i] = v3_add(elements[i].emitted, reflected[i]);
        exchange_pass(exchange, sent, received);
        for (size_t i = 0; i < count; i++)
            reflected[i] = v3_mul(elements[i].albedo, v3_add(elements[i].facing, received[i]));
    }
    for (size_t i = 0; i < count; i++) {
        reflected[i] = v3_scale(reflected[i], settings->gi2d.indirect_weight);
        sent[i] = v3_madd(reflected[i], elements[i].emitted, settings->gi2d.direct_weight);
    }
    /* Half of what a point at a wall sees is that wall. */
    exchange_pass(exchange, sent, received);
    for (size_t i = 0; i < count; i++)
        baking->rims[i] = v3_madd(baking->rims[i], v3_add(reflected[i], received[i]), 0.5f);
    free(received);
    free(reflected);
    exchange_free(exchange);
}

/* Returns what each point of the floor sends back, for the caller to free. */
static vec3 *light_floor(const struct baking *baking, struct pool *pool)
{
    const struct raster *points = &baking->gathering.floor_points;
    vec3 *floor = canvas_sample(baking->gathering.plane, *points, pool);
    float share = baking->settings->gi2d.floor_bounce * baking->settings->gi2d.indirect_weight;
    for (size_t i = 0; i < raster_count(points); i++)
        floor[i] = v3_scale(floor[i], share);
    return floor;
}

static void add_floor_to_rim(void *context, size_t index, int thread)
{
    (void)thread;
    const struct baking *baking = context;
    struct estimates found = gather_floor(&baking->gathering, baking->elements[index].point, 0.5f);
    baking->rims[index] = v3_add(baking->rims[index], estimates_mean(&found));
}

/* The steps of a mask's outline face two ways by turns, which would streak it. Returns the
 * elements' values with each step blended into those around it, for the caller to free. */
static vec3 *blend_steps(const struct baking *baking, const vec3 *values)
{
    vec3 *blended = mem_copy(values, baking->count, sizeof *blended);
    edge_list edges = {0};
    for (size_t i = 0; i < baking->count; i++) {
        const struct element *element = &baking->elements[i];
        if (baking->gathering.plane->shapes[element->edge->shape].side_count < LEAST_STEPS ||
            v2_length(v2_sub(element->edge->b, element->edge->a)) > STEP_LENGTH)
            continue;
        struct rect around = rect_widen((struct rect){element->point, element->point}, STEP_REACH);
        rays_edges_in(baking->gathering.plane, around, &edges);
        vec3 sum = v3_splat(0);
        float total = 0;
        for (const struct edge *edge = edges.items; edge < edges.items + edges.count; edge++) {
            if (edge->shape != element->edge->shape ||
                v2_dot(outward_normal(edge->a, edge->b), element->normal) < -0.1f)
                continue;
            float length = v2_length(v2_sub(edge->b, edge->a)) / (float)edge->element_count;
            for (size_t k = edge->first_element; k < edge->first_element + edge->element_count;
                 k++) {
                float away = v2_length(v2_sub(baking->elements[k].point, element->point));
                float weight = length * maxf(STEP_REACH - away, 0);
                sum = v3_madd(sum, values[k], weight);
                total += weight;
            }
        }
        blended[i] = total > 0 ? v3_scale(sum, 1 / total) : blended[i];
    }
    free(edges.items);
    return blended;
}

static void blend_painted_glow(const struct baking *baking, struct element *elements)
{
    vec3 *emitted = mem_alloc(baking->count, sizeof *emitted);
    for (size_t i = 0; i < baking->count; i++)
        emitted[i] = elements[i].emitted;
    vec3 *blended = blend_steps(baking, emitted);
    for (size_t i = 0; i < baking->count; i++)
        if (baking->gathering.plane->shapes[elements[i].edge->shape].painted)
            elements[i].emitted = blended[i];
    free(blended);
    free(emitted);
}

struct buffer walls_bake(const struct plane *plane, const struct settings *settings,
                         struct pool *pool)
{
    size_t count = plane->heading->element_count;
    struct element *elements = elements_light(plane, pool);
    struct baking baking = {.settings = settings,
                            .gathering = {.plane = plane,
                                          .floor_points = gather_floor_points(plane),
                                          .rays = RIM_FLOOR_RAYS},
                            .elements = elements,
                            .count = count,
                            .radiance = mem_alloc(count, sizeof *baking.radiance),
                            .rims = mem_alloc(count, sizeof *baking.rims)};
    for (size_t i = 0; i < count; i++) {
        /* An emitter's pixels have its own light already. */
        const struct shape *shape = &plane->shapes[elements[i].edge->shape];
        vec3 direct = v3_madd(elements[i].direct, shape->emission, shape->aimed ? -0.5f : 0);
        baking.rims[i] = v3_scale(v3_max(direct, v3_splat(0)), settings->gi2d.direct_weight);
    }
    if (plane->masks[MASK_EMISSION])
        blend_painted_glow(&baking, elements);
    bool shine = walls_shine(plane, settings);
    if (shine)
        bounce(&baking, pool);
    vec3 *floor = floor_shines(settings) ? light_floor(&baking, pool) : NULL;
    baking.gathering.floor = floor;
    if (floor && settings->gi2d.rim > 0)
        pool_for(pool, count, add_floor_to_rim, &baking);

    struct buffer blob = {0};
    vec3 *rims = blend_steps(&baking, baking.rims);
    bundle_add(&blob, rims, count, sizeof(vec3));
    free(rims);
    bundle_add(&blob, baking.radiance, shine ? count : 0, sizeof(vec3));
    bundle_add(&blob, floor, floor ? raster_count(&baking.gathering.floor_points) : 0,
               sizeof(vec3));
    free(floor);
    free(baking.rims);
    free(baking.radiance);
    free(elements);
    return blob;
}

bool walls_view(struct bytes blob, const struct plane *plane, const struct settings *settings,
                struct walls *walls)
{
    struct bundle_reader reader = {.rest = blob};
    size_t count = plane->heading->element_count;
    struct gathering *gathering = &walls->gathering;
    *gathering = (struct gathering){.plane = plane,
                                    .floor_points = gather_floor_points(plane),
                                    .rays = gather_probe_rays(settings),
                                    .seed = (uint32_t)settings->seed};
    walls->rims = bundle_exactly(&reader, sizeof(vec3), count);
    gathering->radiance =
        bundle_exactly(&reader, sizeof(vec3), walls_shine(plane, settings) ? count : 0);
    if (gathering->radiance)
        gathering->near = minf(NEAR_CELLS * (float)(settings->gi2d.probe_size - 1), MOST_NEAR);
    gathering->floor = bundle_exactly(
        &reader, sizeof(vec3), floor_shines(settings) ? raster_count(&gathering->floor_points) : 0);
    return !reader.broken;
}

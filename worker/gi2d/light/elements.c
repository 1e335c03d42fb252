#include "worker/gi2d/light/elements.h"

#include "worker/gi2d/light/direct.h"

enum {
    ELEMENT_POINTS = 4,
    GROUP_ELEMENTS = GROUP_POINTS / ELEMENT_POINTS,
    /* Walls are sparser than pixels, so fewer groups fill as large an area. */
    USED_GROUPS = BLOCK_GROUPS / 4,
    BLOCK_ELEMENTS = USED_GROUPS * GROUP_ELEMENTS,
    GLOW_STEPS = 16
};

struct lighting {
    const struct plane *plane;
    struct element *elements;
    struct block *blocks;
};

static float lift_at(const struct plane *plane, const struct edge *edge)
{
    return PLANE_LIFT * plane_skin(&plane->heading->pixels, edge->a);
}

/* `share` runs from 0 to 1 along the element. */
static vec2 point_on(const struct plane *plane, const struct edge *edge, size_t element,
                     float share)
{
    float along = ((float)(element - edge->first_element) + share) / (float)edge->element_count;
    return v2_madd(v2_lerp(edge->a, edge->b, along), outward_normal(edge->a, edge->b),
                   lift_at(plane, edge));
}

/* A painted glow often fades out at its rim, so its outline takes the brightest on the way in. */
static vec3 glow_behind(const struct plane *plane, vec2 point, vec2 normal, int steps)
{
    float step = 1 / v2_length(plane->heading->masks[MASK_EMISSION].across);
    vec3 brightest = v3_splat(0);
    for (int i = 0; i < steps; i++) {
        vec3 glow = plane_glow(plane, v2_madd(point, normal, -step * (float)i));
        if (!(v3_largest(glow) > 0))
            break;
        brightest = v3_mean(glow) > v3_mean(brightest) ? glow : brightest;
    }
    return brightest;
}

static struct element element_of(const struct plane *plane, const struct edge *edge, size_t index)
{
    const struct shape *shape = &plane->shapes[edge->shape];
    struct element element = {.edge = edge,
                              .point = point_on(plane, edge, index, 0.5f),
                              .normal = outward_normal(edge->a, edge->b),
                              .albedo = shape->albedo,
                              .emitted = shape->aimed ? v3_splat(0) : shape->emission};
    vec2 within = v2_madd(element.point, element.normal, -1.5f * lift_at(plane, edge));
    if (!shape->own_color)
        element.albedo = plane_paint(plane, within, shape->albedo);
    /* What passes through is not reflected too. */
    element.albedo = v3_mul(element.albedo, v3_sub(v3_splat(1), v3_mul(shape->tint, shape->tint)));
    if (plane->masks[MASK_EMISSION] && (shape->painted || shape->substance == SUBSTANCE_SOLID))
        element.emitted = v3_add(element.emitted, glow_behind(plane, within, element.normal,
                                                              shape->painted ? GLOW_STEPS : 1));
    return element;
}

static void place_group(const struct lighting *lighting, size_t first, struct group *group)
{
    size_t count = lighting->plane->heading->element_count;
    group->bounds = rect_empty();
    for (size_t i = 0; i < GROUP_POINTS && first + i / ELEMENT_POINTS < count; i++) {
        const struct element *element = &lighting->elements[first + i / ELEMENT_POINTS];
        vec2 point = point_on(lighting->plane, element->edge, first + i / ELEMENT_POINTS,
                              ((float)(i % ELEMENT_POINTS) + 0.5f) / ELEMENT_POINTS);
        group->x[i] = point.x;
        group->y[i] = point.y;
        group->faces->x[i] = element->normal.x;
        group->faces->y[i] = element->normal.y;
        group->bounds = rect_grow(group->bounds, point);
    }
}

static void light_block(void *context, size_t index, int thread)
{
    const struct lighting *lighting = context;
    struct block *block = &lighting->blocks[thread];
    struct group_faces *faces = mem_alloc(USED_GROUPS, sizeof *faces);
    size_t first = index * BLOCK_ELEMENTS, count = lighting->plane->heading->element_count - first;
    for (size_t i = 0; i < BLOCK_GROUPS; i++) {
        block->groups[i].bounds = rect_empty();
        block->groups[i].faces = i < USED_GROUPS ? &faces[i] : NULL;
        if (i < USED_GROUPS)
            place_group(lighting, first + i * GROUP_ELEMENTS, &block->groups[i]);
    }
    direct_light(lighting->plane, block);
    for (size_t i = 0; i < BLOCK_ELEMENTS * ELEMENT_POINTS && i / ELEMENT_POINTS < count; i++) {
        struct element *element = &lighting->elements[first + i / ELEMENT_POINTS];
        struct group *group = &block->groups[i / GROUP_POINTS];
        int point = (int)(i % GROUP_POINTS);
        element->direct =
            v3_madd(element->direct, group_light(group->light, point), 1.0f / ELEMENT_POINTS);
        element->facing =
            v3_madd(element->facing, group_light(group->faces->light, point), PI / ELEMENT_POINTS);
    }
    free(faces);
}

static void describe(const struct plane *plane, const struct edges *edges, struct element *elements)
{
    for (size_t i = 0; i < edges->count; i++) {
        const struct edge *edge = &edges->items[i];
        for (size_t at = edge->first_element; at < edge->first_element + edge->element_count; at++)
            elements[at] = element_of(plane, edge, at);
    }
}

struct element *elements_light(const struct plane *plane, struct pool *pool)
{
    size_t count = plane->heading->element_count;
    struct lighting lighting = {plane, mem_alloc(count, sizeof *lighting.elements),
                                blocks_new(pool_threads(pool))};
    describe(plane, &plane->solid, lighting.elements);
    describe(plane, &plane->clear, lighting.elements);
    pool_for(pool, (count + BLOCK_ELEMENTS - 1) / BLOCK_ELEMENTS, light_block, &lighting);
    blocks_free(lighting.blocks, pool_threads(pool));
    return lighting.elements;
}

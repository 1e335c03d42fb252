#include "worker/gi2d/light/elements.h"

#include "worker/gi2d/light/direct.h"

enum {
    ELEMENT_POINTS = 4,
    GROUP_ELEMENTS = GROUP_POINTS / ELEMENT_POINTS,
    BLOCK_ELEMENTS = BLOCK_GROUPS * GROUP_ELEMENTS,
    KEY_BITS = 14,
    KEY_STEP = 4,              /* pixels */
    KEYS_OF_A_BLOCK = 32 * 32, /* so that it is no larger than a block of pixels */
    GLOW_STEPS = 16
};

struct place {
    uint32_t key, element;
};

struct lighting {
    const struct plane *plane;
    struct element *elements;
    struct place *places; /* in the order of their keys */
    ARRAY(size_t) starts; /* of each block's places, and then their end */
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

/* From the places `first` up to `end`. */
static void place_group(const struct lighting *lighting, size_t first, size_t end,
                        struct group *group)
{
    for (size_t i = 0; i < GROUP_POINTS && first + i / ELEMENT_POINTS < end; i++) {
        size_t index = lighting->places[first + i / ELEMENT_POINTS].element;
        const struct element *element = &lighting->elements[index];
        vec2 point = point_on(lighting->plane, element->edge, index,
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
    size_t first = lighting->starts.items[index], end = lighting->starts.items[index + 1];
    size_t used = (end - first + GROUP_ELEMENTS - 1) / GROUP_ELEMENTS;
    struct group_faces *faces = mem_alloc(used, sizeof *faces);
    for (size_t i = 0; i < BLOCK_GROUPS; i++) {
        block->groups[i].bounds = rect_empty();
        block->groups[i].faces = i < used ? &faces[i] : NULL;
        if (i < used)
            place_group(lighting, first + i * GROUP_ELEMENTS, end, &block->groups[i]);
    }
    direct_light(lighting->plane, block);
    for (size_t i = 0; i < (end - first) * ELEMENT_POINTS; i++) {
        struct element *element =
            &lighting->elements[lighting->places[first + i / ELEMENT_POINTS].element];
        struct group *group = &block->groups[i / GROUP_POINTS];
        int point = (int)(i % GROUP_POINTS);
        element->direct =
            v3_madd(element->direct, group_light(group->light, point), 1.0f / ELEMENT_POINTS);
        element->facing =
            v3_madd(element->facing, group_light(group->faces->light, point), PI / ELEMENT_POINTS);
    }
    free(faces);
}

/* How far along Hilbert's curve the point is. Any stretch of that curve is compact. */
static uint32_t key_of(vec2 point)
{
    const uint32_t last = (1 << KEY_BITS) - 1;
    uint32_t x = (uint32_t)clampf(point.x / KEY_STEP + last / 2.0f, 0, last);
    uint32_t y = (uint32_t)clampf(point.y / KEY_STEP + last / 2.0f, 0, last), key = 0;
    for (int bit = KEY_BITS - 1; bit >= 0; bit--) {
        uint32_t right = x >> bit & 1, up = y >> bit & 1, flip = right ? last : 0, old_x = x;
        key = key << 2 | (3 * right ^ up);
        x = up ? x : y ^ flip;
        y = up ? y : old_x ^ flip;
    }
    return key;
}

static int places_ascending(const void *a, const void *b)
{
    const struct place *p = a, *q = b;
    return p->key != q->key ? (p->key > q->key) - (p->key < q->key)
                            : (p->element > q->element) - (p->element < q->element);
}

static void cut_blocks(struct lighting *lighting, size_t count)
{
    struct place *places = lighting->places;
    for (uint32_t i = 0; i < count; i++)
        places[i] = (struct place){key_of(lighting->elements[i].point), i};
    qsort(places, count, sizeof *places, places_ascending);
    for (size_t i = 0, start = 0; i <= count; i++) {
        if (i == 0 || i == count || i - start == BLOCK_ELEMENTS ||
            places[i].key / KEYS_OF_A_BLOCK != places[start].key / KEYS_OF_A_BLOCK) {
            start = i;
            ARRAY_PUSH(lighting->starts, start);
        }
    }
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
    struct lighting lighting = {.plane = plane,
                                .elements = mem_alloc(count, sizeof *lighting.elements),
                                .places = mem_alloc(count, sizeof *lighting.places),
                                .blocks = blocks_new(pool_threads(pool))};
    describe(plane, &plane->solid, lighting.elements);
    describe(plane, &plane->clear, lighting.elements);
    cut_blocks(&lighting, count);
    pool_for(pool, lighting.starts.count - 1, light_block, &lighting);
    blocks_free(lighting.blocks, pool_threads(pool));
    free(lighting.starts.items);
    free(lighting.places);
    return lighting.elements;
}

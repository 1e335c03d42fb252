#include "worker/gi2d/bvh.h"

#include "common/memory.h"

#include <string.h>

enum {
    BINS = 8,
    /* Below this, nodes are halved by count, which no layout of items can drag out. */
    FREE_DEPTH = BVH_MOST_DEPTH - 32
};

struct item {
    struct rect bounds;
    uint32_t index;
};

struct builder {
    struct item *items;
    ARRAY(struct bvh_node) nodes;
};

static float center_on(const struct item *item, int axis)
{
    return axis ? rect_center(item->bounds).y : rect_center(item->bounds).x;
}

/* A line meets a rectangle in proportion to its perimeter. */
static float cost_of(struct rect bounds, size_t count)
{
    return count ? (rect_size(bounds).x + rect_size(bounds).y) * (float)count : 0;
}

static float choose_split(const struct item *items, size_t count, int axis, float low, float width)
{
    struct rect bounds[BINS], above[BINS];
    size_t counts[BINS] = {0};
    for (int bin = 0; bin < BINS; bin++)
        bounds[bin] = rect_empty();
    for (size_t i = 0; i < count; i++) {
        int bin = (int)clampf((center_on(&items[i], axis) - low) * (BINS / width), 0, BINS - 1);
        bounds[bin] = rect_join(bounds[bin], items[i].bounds);
        counts[bin]++;
    }
    above[BINS - 1] = bounds[BINS - 1];
    for (int bin = BINS - 2; bin > 0; bin--)
        above[bin] = rect_join(above[bin + 1], bounds[bin]);
    struct rect below = rect_empty();
    float least = INFINITY, split = low;
    for (size_t bin = 1, left = 0; bin < BINS; bin++) {
        below = rect_join(below, bounds[bin - 1]);
        left += counts[bin - 1];
        float cost = cost_of(below, left) + cost_of(above[bin], count - left);
        if (cost < least) {
            least = cost;
            split = low + width * (float)bin / BINS;
        }
    }
    return split;
}

static size_t partition(struct item *items, size_t count, int axis, float split)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        struct item item = items[i];
        items[i] = items[below];
        items[below] = item;
        below += center_on(&item, axis) < split;
    }
    return below;
}

static void build(struct builder *builder, size_t at, size_t first, size_t count, int depth)
{
    struct item *items = builder->items + first;
    struct rect bounds = rect_empty(), centers = rect_empty();
    for (size_t i = 0; i < count; i++) {
        bounds = rect_join(bounds, items[i].bounds);
        centers = rect_grow(centers, rect_center(items[i].bounds));
    }
    if (count <= BVH_LEAF_ITEMS) {
        builder->nodes.items[at] =
            (struct bvh_node){.bounds = bounds, .first = (uint32_t)first, .count = (uint16_t)count};
        return;
    }
    vec2 spread = rect_size(centers);
    int axis = spread.y > spread.x;
    float split = choose_split(items, count, axis, axis ? centers.min.y : centers.min.x,
                               maxf(maxf(spread.x, spread.y), FLT_MIN));
    size_t below = partition(items, count, axis, split), child = builder->nodes.count;
    if (!below || below == count || depth >= FREE_DEPTH)
        below = count / 2;
    ARRAY_RESERVE(builder->nodes, child + 2);
    builder->nodes.count += 2;
    builder->nodes.items[at] = (struct bvh_node){bounds, (uint32_t)child, 0, (uint16_t)axis, split};
    build(builder, child, first, below, depth + 1);
    build(builder, child + 1, first + below, count - below, depth + 1);
}

struct bvh bvh_build(void *items, size_t count, size_t size, struct rect (*bounds)(const void *))
{
    if (!count)
        return (struct bvh){0};
    char *unsorted = mem_copy(items, count, size);
    struct builder builder = {.items = mem_resize(NULL, count, sizeof *builder.items)};
    for (size_t i = 0; i < count; i++)
        builder.items[i] = (struct item){bounds(unsorted + i * size), (uint32_t)i};
    ARRAY_PUSH(builder.nodes, (struct bvh_node){0});
    build(&builder, 0, 0, count, 0);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * size, unsorted + builder.items[i].index * size, size);
    free(builder.items);
    free(unsorted);
    return (struct bvh){builder.nodes.items, builder.nodes.count};
}

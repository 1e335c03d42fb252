/* A binary tree of rectangles, and walks through it from near to far. */
#pragma once

#include "worker/gi2d/rect.h"

#include <stddef.h>
#include <stdint.h>

enum {
    BVH_LEAF_ITEMS = 4,
    BVH_MOST_DEPTH = 64
};

struct bvh_node {
    struct rect bounds;
    uint32_t first; /* of a leaf's items, or of two children */
    uint16_t count; /* 0 unless it is a leaf */
    uint16_t axis;
    float split; /* the first child lies mostly below this on the axis */
};

struct bvh {
    const struct bvh_node *nodes; /* the root is the first */
    size_t count;
};

/* Puts the `count` items of `size` bytes in the order of the leaves. The caller frees the nodes. */
struct bvh bvh_build(void *items, size_t count, size_t size, struct rect (*bounds)(const void *));

/* for (bvh_start(&walk, bvh, from); (node = bvh_next(&walk));)
 *     if (wanted(node->bounds) && bvh_enter(&walk, node))
 *         ... the leaf's items ... */
struct bvh_walk {
    const struct bvh_node *nodes;
    float from[2];
    size_t waiting;
    uint32_t stack[BVH_MOST_DEPTH + 1];
};

INLINED void bvh_start(struct bvh_walk *walk, struct bvh bvh, vec2 from)
{
    walk->nodes = bvh.nodes;
    walk->from[0] = from.x;
    walk->from[1] = from.y;
    walk->waiting = bvh.count > 0;
    walk->stack[0] = 0;
}

INLINED const struct bvh_node *bvh_next(struct bvh_walk *walk)
{
    return walk->waiting ? &walk->nodes[walk->stack[--walk->waiting]] : NULL;
}

/* True for a leaf. Any other node's children are visited next. */
INLINED bool bvh_enter(struct bvh_walk *walk, const struct bvh_node *node)
{
    if (node->count)
        return true;
    uint32_t near = walk->from[node->axis] > node->split;
    walk->stack[walk->waiting++] = node->first + 1 - near;
    walk->stack[walk->waiting++] = node->first + near;
    return false;
}

/* The next leaf that meets `area`, or NULL. */
INLINED const struct bvh_node *bvh_next_in(struct bvh_walk *walk, struct rect area)
{
    for (const struct bvh_node *node; (node = bvh_next(walk));)
        if (rects_meet(node->bounds, area) && bvh_enter(walk, node))
            return node;
    return NULL;
}

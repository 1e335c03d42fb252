#include "worker/gi2d/light/direct.h"

#include <string.h>

struct block *blocks_new(int count)
{
    return mem_alloc((size_t)count, sizeof(struct block));
}

void blocks_free(struct block *blocks, int count)
{
    for (int i = 0; i < count; i++) {
        free(blocks[i].blockers.items);
        shaft_clear(&blocks[i].shaft);
        shine_clear(&blocks[i].scratch);
    }
    free(blocks);
}

/* Level 0 has the groups', and each further level those of four parts of the last. */
static void find_bounds(const struct plane *plane, struct block *block)
{
    for (int i = 0; i < BLOCK_GROUPS; i++) {
        struct rect bounds = block->groups[i].bounds;
        /* The margin keeps edges that touch a point from being taken to hide it. */
        float margin = PLANE_LIFT * plane_skin(&plane->heading->pixels, bounds.min);
        block->bounds[0][i] = rect_is_empty(bounds) ? bounds : rect_widen(bounds, margin);
    }
    for (int level = 1; level <= BLOCK_LEVELS; level++) {
        for (int i = 0; i < BLOCK_GROUPS >> 2 * level; i++) {
            const struct rect *parts = &block->bounds[level - 1][4 * i];
            block->bounds[level][i] =
                rect_join(rect_join(parts[0], parts[1]), rect_join(parts[2], parts[3]));
        }
    }
}

/* Keeps those of the blockers from `first` on that the shaft takes. False if they close it. */
static bool take_blockers(struct block *block, size_t first)
{
    size_t end = block->blockers.count;
    block->blockers.count = first;
    for (size_t i = first; i < end && !shaft_is_closed(&block->shaft); i++) {
        struct blocker *blockers = block->blockers.items;
        if (shaft_take(&block->shaft, &blockers[i]))
            blockers[block->blockers.count++] = blockers[i];
    }
    return !shaft_is_closed(&block->shaft);
}

static void sift_blockers(struct block *block, const struct blocker *blockers, size_t count)
{
    block->blockers.count +=
        shaft_sift(&block->shaft, blockers, count, block->blockers.items + block->blockers.count);
}

static bool may_block(const struct source *source, const struct edge *edge, bool solid)
{
    /* A lamp is clear of the solids, so its rays meet a side that faces it before any other. */
    vec2 along = v2_sub(edge->b, edge->a);
    float behind = v2_cross(along, v2_sub(source->a, edge->a));
    bool hidden =
        solid & (source->kind == SOURCE_LAMP) & (behind > source->radius * v2_length(along));
    return !hidden & (edge->shape != source->shape);
}

/* False if the block is dark. */
static bool find_blockers(const struct plane *plane, bool solid, struct block *block)
{
    const struct edges *edges = solid ? &plane->solid : &plane->clear;
    const struct source *source = block->shaft.source;
    struct bvh_walk walk;
    bvh_start(&walk, edges->bvh, source->a);
    for (const struct bvh_node *node; (node = bvh_next(&walk));) {
        if (!shaft_meets(&block->shaft, node->bounds) || !bvh_enter(&walk, node))
            continue;
        struct blocker found[BVH_LEAF_ITEMS];
        size_t count = 0, first = block->blockers.count;
        for (uint32_t i = node->first; i < node->first + node->count; i++) {
            const struct edge *edge = &edges->items[i];
            found[count] =
                (struct blocker){edge->a, edge->b, solid ? NULL : &plane->shapes[edge->shape].tint};
            count += may_block(source, edge, solid);
        }
        ARRAY_RESERVE(block->blockers, first + count);
        sift_blockers(block, found, count);
        if (!take_blockers(block, first))
            return false;
        if (block->blockers.count > first)
            shaft_narrow(&block->shaft);
    }
    return true;
}

/* Pushes those of the blockers from `first` to `end` that matter to `area`. False if it is dark. */
static bool keep_blockers(const struct source *source, struct rect area, size_t first, size_t end,
                          bool last, struct block *block)
{
    block->blockers.count = end;
    if (first == end)
        return true;
    shaft_start(&block->shaft, source, area);
    ARRAY_RESERVE(block->blockers, 2 * end - first);
    sift_blockers(block, block->blockers.items + first, end - first);
    /* A hard shadow on one group takes less time to cast than to rule out. */
    return (last && source_is_point(source)) || take_blockers(block, end);
}

/* The part's blockers are those from `first` on. */
static void light_part(const struct plane *plane, const struct source *source, int level, int part,
                       size_t first, struct block *block)
{
    size_t end = block->blockers.count;
    if (level == 0) {
        shine(plane, source, block->blockers.items + first, end - first, &block->groups[part],
              &block->scratch);
        return;
    }
    for (int quarter = 4 * part; quarter < 4 * part + 4; quarter++) {
        struct rect area = block->bounds[level - 1][quarter];
        if (!rect_is_empty(area) && keep_blockers(source, area, first, end, level == 1, block))
            light_part(plane, source, level - 1, quarter, end, block);
    }
}

void direct_light(const struct plane *plane, struct block *block)
{
    for (struct group *group = block->groups; group < block->groups + BLOCK_GROUPS; group++) {
        if (!rect_is_empty(group->bounds))
            memset(group->light, 0, sizeof group->light);
        if (group->faces)
            memset(group->faces->light, 0, sizeof group->faces->light);
    }
    find_bounds(plane, block);
    struct rect area = block->bounds[BLOCK_LEVELS][0];
    ARRAY_RESERVE(block->blockers, 1);
    for (size_t i = 0; i < plane->source_count && !rect_is_empty(area); i++) {
        block->blockers.count = 0;
        shaft_start(&block->shaft, &plane->sources[i], area);
        if (find_blockers(plane, true, block) && find_blockers(plane, false, block))
            light_part(plane, &plane->sources[i], BLOCK_LEVELS, 0, 0, block);
    }
}

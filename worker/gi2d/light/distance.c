#include "worker/gi2d/light/distance.h"

#include <string.h>

/* Works on squares. Returns the largest that is left. */
INLINED float approach(const struct edge *edge, int32_t index, const struct group *group,
                       struct distances *restrict distances)
{
    vec2 a = edge->a, b = edge->b;
    /* Floats that are not negative are in the order of their bits, whose maximum vectorises. */
    int32_t largest = 0;
    for (int i = 0; i < GROUP_POINTS; i++) {
        vec2 point = {group->x[i], group->y[i]};
        vec2 way = v2_madd(v2_sub(a, point), v2_sub(b, a), v2_nearest_share(a, b, point));
        float squared = v2_dot(way, way), least = minf(squared, distances->lengths[i]);
        distances->edges[i] = squared < distances->lengths[i] ? index : distances->edges[i];
        distances->lengths[i] = least;
        int32_t bits;
        memcpy(&bits, &least, sizeof bits);
        largest = maxi(largest, bits);
    }
    float result;
    memcpy(&result, &largest, sizeof result);
    return result;
}

WIDE_KERNEL static void find_nearest(const struct plane *plane, const struct group *group,
                                     float reach, struct distances *distances)
{
    struct rect area = rect_between((vec2){group->x[0], group->y[0]},
                                    (vec2){group->x[GROUP_POINTS - 1], group->y[GROUP_POINTS - 1]});
    float farthest = reach * reach;
    for (int i = 0; i < GROUP_POINTS; i++) {
        distances->lengths[i] = farthest;
        distances->edges[i] = -1;
    }
    struct bvh_walk walk;
    bvh_start(&walk, plane->solid.bvh, rect_center(area));
    for (const struct bvh_node *node; (node = bvh_next(&walk));) {
        if (rects_distance_squared(node->bounds, area) >= farthest || !bvh_enter(&walk, node))
            continue;
        for (uint32_t i = node->first; i < node->first + node->count; i++) {
            const struct edge *edge = &plane->solid.items[i];
            if (rects_distance_squared(rect_between(edge->a, edge->b), area) < farthest)
                farthest = approach(edge, (int32_t)i, group, distances);
        }
    }
    for (int i = 0; i < GROUP_POINTS; i++)
        distances->lengths[i] = sqrtf(distances->lengths[i]);
}

void distances_find(const struct plane *plane, const struct group *group, float reach,
                    struct distances *distances)
{
    find_nearest(plane, group, reach, distances);
}

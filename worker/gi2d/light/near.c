#include "worker/gi2d/light/near.h"

#include <string.h>

INLINED int padded_count(const struct near_points *points)
{
    return (points->count + 7) & ~7;
}

/* Whether the target and all of the rectangle are on one side of the edge's line. */
INLINED bool is_aside(const struct edge *edge, vec2 target, struct rect area)
{
    vec2 along = v2_sub(edge->b, edge->a), size = rect_size(area);
    float middle = v2_cross(along, v2_sub(rect_center(area), edge->a));
    return (2 * fabsf(middle) > fabsf(along.x) * size.y + fabsf(along.y) * size.x) &&
           (middle * v2_cross(along, v2_sub(target, edge->a)) > 0);
}

WIDE_KERNEL static void hide(const edge_list *edges, vec2 target, const struct near_points *points,
                             float *restrict weights)
{
    struct rect reach = rect_grow(points->bounds, target);
    for (size_t k = 0; k < edges->count; k++) {
        const struct edge *edge = &edges->items[k];
        vec2 first = edge->a, along = v2_sub(edge->b, first);
        if (!rects_meet(rect_between(first, edge->b), reach) ||
            is_aside(edge, target, points->bounds))
            continue;
        for (int i = 0, count = padded_count(points); i < count; i++) {
            vec2 point = {points->x[i], points->y[i]}, a = v2_sub(first, point);
            bool hidden = rays_meets(a, along, v2_sub(target, point), 0);
            weights[i] = hidden ? 0 : weights[i];
        }
    }
}

void near_hide(const edge_list *edges, vec2 target, const struct near_points *points,
               float *weights)
{
    hide(edges, target, points, weights);
}

/* The share of a turn that the element from `a` to `b` fills, faded. False if it is 0 for all. */
INLINED bool find_shares(vec2 a, vec2 b, float near, const struct near_points *points,
                         float *restrict shares)
{
    int32_t any = 0;
    for (int i = 0, count = padded_count(points); i < count; i++) {
        vec2 point = {points->x[i], points->y[i]}, to_a = v2_sub(a, point), to_b = v2_sub(b, point);
        vec2 middle = v2_lerp(to_a, to_b, 0.5f);
        float facing = v2_cross(to_b, to_a);
        float share = angle_of(v2_dot(to_a, to_b), fabsf(facing)) / (2 * PI) *
                      gather_nearness(v2_dot(middle, middle), near);
        shares[i] = facing > 0 ? share : 0;
        any |= shares[i] > 0;
    }
    return any;
}

INLINED void add_edge(const struct gathering *gathering, const struct edge *edge,
                      const edge_list *edges, const struct near_points *points,
                      struct near_light *restrict sum)
{
    vec2 step = v2_scale(v2_sub(edge->b, edge->a), 1 / (float)edge->element_count);
    vec2 lift = v2_scale(outward_normal(edge->a, edge->b),
                         PLANE_LIFT * plane_skin(&gathering->plane->heading->pixels, edge->a));
    for (uint32_t k = 0; k < edge->element_count; k++) {
        vec2 a = v2_madd(edge->a, step, (float)k), middle = v2_madd(a, step, 0.5f);
        float shares[NEAR_BATCH];
        if (rects_distance_squared(points->bounds, (struct rect){middle, middle}) >=
                gathering->near * gathering->near ||
            !find_shares(a, v2_add(a, step), gathering->near, points, shares))
            continue;
        hide(edges, v2_add(middle, lift), points, shares);
        vec3 radiance = gathering->radiance[edge->first_element + k];
        for (int i = 0, count = padded_count(points); i < count; i++) {
            sum->light[0][i] += shares[i] * radiance.x;
            sum->light[1][i] += shares[i] * radiance.y;
            sum->light[2][i] += shares[i] * radiance.z;
            sum->share[i] += shares[i];
        }
    }
}

WIDE_KERNEL static void sum_edges(const struct gathering *gathering, const edge_list *edges,
                                  const struct near_points *points, struct near_light *sum)
{
    memset(sum, 0, sizeof *sum);
    for (size_t k = 0; k < edges->count && gathering->near > 0; k++) {
        const struct edge *edge = &edges->items[k];
        vec2 behind = v2_sub(edge->a, outward_normal(edge->a, edge->b));
        if (gathering->plane->shapes[edge->shape].substance == SUBSTANCE_SOLID &&
            !is_aside(edge, behind, points->bounds))
            add_edge(gathering, edge, edges, points, sum);
    }
}

void near_sum(const struct gathering *gathering, const edge_list *edges,
              const struct near_points *points, struct near_light *sum)
{
    sum_edges(gathering, edges, points, sum);
}

#include "worker/gi2d/rays.h"

#include "worker/base/random.h"

#define MISS (-1)

struct hits {
    float beyond[SHEAF_RAYS], distance[SHEAF_RAYS]; /* a hit counts between these */
    int32_t edge[SHEAF_RAYS];
};

struct inverse {
    float x[SHEAF_RAYS], y[SHEAF_RAYS];
};

INLINED bool meets(struct rect bounds, vec2 origin, const struct inverse *inverse,
                   const struct hits *hits)
{
    vec2 low = v2_sub(bounds.min, origin), high = v2_sub(bounds.max, origin);
    union {
        int32_t rays[SHEAF_RAYS];
        uint64_t pairs[SHEAF_RAYS / 2];
    } met;
    for (int i = 0; i < SHEAF_RAYS; i++) {
        float x0 = low.x * inverse->x[i], x1 = high.x * inverse->x[i];
        float y0 = low.y * inverse->y[i], y1 = high.y * inverse->y[i];
        float enters = maxf(maxf(minf(x0, x1), minf(y0, y1)), 0);
        float leaves = minf(minf(maxf(x0, x1), maxf(y0, y1)), hits->distance[i]);
        met.rays[i] = -(enters <= leaves * (1 + 0x1p-20f));
    }
    return met.pairs[0] | met.pairs[1] | met.pairs[2] | met.pairs[3];
}

INLINED void strike(const struct edge *edge, int32_t index, const struct sheaf *restrict sheaf,
                    struct hits *restrict hits)
{
    vec2 a = v2_sub(edge->a, sheaf->origin), along = v2_sub(edge->b, edge->a);
    float before = v2_cross(a, along);
    for (int i = 0; i < SHEAF_RAYS; i++) {
        vec2 way = {sheaf->x[i], sheaf->y[i]};
        float whole = v2_cross(way, along), aside = v2_cross(way, a), distance = before / whole;
        bool hit = ((aside > 0) != (aside + whole > 0)) & (distance > hits->beyond[i]) &
                   (distance < hits->distance[i]);
        hits->distance[i] = hit ? distance : hits->distance[i];
        hits->edge[i] = hit ? index : hits->edge[i];
    }
}

WIDE_KERNEL static void find_hits(const struct edges *edges, const struct sheaf *restrict sheaf,
                                  struct hits *restrict hits)
{
    struct inverse inverse;
    for (int i = 0; i < SHEAF_RAYS; i++) {
        inverse.x[i] = 1 / (fabsf(sheaf->x[i]) > 1e-20f ? sheaf->x[i] : 1e-20f);
        inverse.y[i] = 1 / (fabsf(sheaf->y[i]) > 1e-20f ? sheaf->y[i] : 1e-20f);
        hits->edge[i] = MISS;
    }
    struct bvh_walk walk;
    bvh_start(&walk, edges->bvh, sheaf->origin);
    for (const struct bvh_node *node; (node = bvh_next(&walk));)
        if (meets(node->bounds, sheaf->origin, &inverse, hits) && bvh_enter(&walk, node))
            for (uint32_t i = node->first; i < node->first + node->count; i++)
                strike(&edges->items[i], (int32_t)i, sheaf, hits);
}

/* Adds a sighting, unless the ray meets the edge from behind. */
INLINED bool see(const struct edge *edge, const struct sheaf *sheaf, uint32_t ray, float distance,
                 struct sight *sight)
{
    vec2 way = {sheaf->x[ray], sheaf->y[ray]};
    float whole = v2_cross(way, v2_sub(edge->b, edge->a));
    if (whole >= 0)
        return false;
    float count = (float)edge->element_count;
    float place = v2_cross(v2_sub(edge->a, sheaf->origin), way) / whole * count;
    uint32_t element = edge->first_element + (uint32_t)clampf(place, 0, count - 1);
    sight->sightings[sight->count++] =
        (struct sighting){ray, element, sight->passed[ray], distance};
    return true;
}

static void cross_clear_edges(const struct plane *plane, const struct sheaf *sheaf,
                              const struct hits *ends, float *plain, struct sight *sight)
{
    struct hits hits = *ends;
    bool crossed = true;
    for (int crossing = 0; crossed && crossing < SHEAF_MOST_CROSSINGS; crossing++) {
        find_hits(&plane->clear, sheaf, &hits);
        crossed = false;
        for (uint32_t ray = 0; ray < SHEAF_RAYS; ray++) {
            hits.beyond[ray] = hits.distance[ray];
            hits.distance[ray] = hits.edge[ray] == MISS ? -1 : ends->distance[ray];
            if (hits.edge[ray] == MISS)
                continue;
            const struct edge *edge = &plane->clear.items[hits.edge[ray]];
            see(edge, sheaf, ray, SHEAF_ENDLESS, sight);
            plain[ray] = SHEAF_ENDLESS;
            sight->passed[ray] = v3_mul(sight->passed[ray], plane->shapes[edge->shape].tint);
            crossed = true;
        }
    }
}

void rays_trace(const struct plane *plane, const struct sheaf *sheaf, struct sight *sight)
{
    struct hits hits;
    for (int ray = 0; ray < SHEAF_RAYS; ray++) {
        hits.beyond[ray] = 0;
        hits.distance[ray] = sheaf->reach;
        sight->passed[ray] = v3_splat(1);
    }
    sight->count = 0;
    sight->backs = 0;
    find_hits(&plane->solid, sheaf, &hits);
    float plain[SHEAF_RAYS]; /* the sightings' distances */
    memcpy(plain, hits.distance, sizeof plain);
    if (plane->clear.count)
        cross_clear_edges(plane, sheaf, &hits, plain, sight);
    for (uint32_t ray = 0; ray < SHEAF_RAYS; ray++) {
        if (hits.edge[ray] != MISS) {
            sight->backs +=
                !see(&plane->solid.items[hits.edge[ray]], sheaf, ray, plain[ray], sight);
            sight->passed[ray] = v3_splat(0);
        }
    }
}

bool rays_buried(const struct plane *plane, vec2 point)
{
    /* One ray could meet the overlap at a corner from the wrong side. Most of eight cannot. */
    struct sheaf sheaf = {.origin = point, .reach = SHEAF_ENDLESS};
    for (int ray = 0; ray < SHEAF_RAYS; ray++) {
        vec2 way = circle_point(0.03f + 0.008f * (float)ray);
        sheaf.x[ray] = way.x;
        sheaf.y[ray] = way.y;
    }
    struct sight sight;
    rays_trace(plane, &sheaf, &sight);
    return sight.backs > SHEAF_RAYS / 2;
}

const struct edge *rays_nearest(const struct edges *edges, vec2 point, float reach, vec2 *nearest)
{
    const struct edge *best = NULL;
    float least = reach * reach;
    struct bvh_walk walk;
    bvh_start(&walk, edges->bvh, point);
    for (const struct bvh_node *node; (node = bvh_next(&walk));) {
        if (rects_distance_squared(node->bounds, (struct rect){point, point}) >= least ||
            !bvh_enter(&walk, node))
            continue;
        for (uint32_t i = node->first; i < node->first + node->count; i++) {
            const struct edge *edge = &edges->items[i];
            vec2 on = v2_lerp(edge->a, edge->b, v2_nearest_share(edge->a, edge->b, point));
            float squared = v2_dot(v2_sub(on, point), v2_sub(on, point));
            if (squared < least) {
                least = squared;
                best = edge;
                *nearest = on;
            }
        }
    }
    return best;
}

vec2 rays_stand_off(const struct edge *edge, vec2 on, float by)
{
    vec2 inwards = v2_normalize(v2_sub(v2_lerp(edge->a, edge->b, 0.5f), on));
    return v2_madd(on, v2_add(outward_normal(edge->a, edge->b), inwards), by);
}

vec2 rays_stand_clear(const struct plane *plane, vec2 point)
{
    vec2 on;
    float lift = PLANE_LIFT * plane_skin(&plane->heading->pixels, point);
    const struct edge *edge = rays_nearest(&plane->solid, point, lift / 2, &on);
    return edge ? rays_stand_off(edge, on, lift) : point;
}

static void add_edges_in(const struct edges *edges, struct rect area, edge_list *list)
{
    struct bvh_walk walk;
    bvh_start(&walk, edges->bvh, area.min);
    for (const struct bvh_node *leaf; (leaf = bvh_next_in(&walk, area));)
        for (uint32_t i = leaf->first; i < leaf->first + leaf->count; i++)
            if (rects_meet(rect_between(edges->items[i].a, edges->items[i].b), area))
                ARRAY_PUSH(*list, edges->items[i]);
}

void rays_edges_in(const struct plane *plane, struct rect area, edge_list *list)
{
    list->count = 0;
    add_edges_in(&plane->solid, area, list);
    add_edges_in(&plane->clear, area, list);
}

bool rays_parted(const edge_list *list, vec2 from, vec2 to)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct edge *edge = &list->items[i];
        vec2 a = v2_sub(edge->a, from), along = v2_sub(edge->b, edge->a);
        if (rays_meets(a, along, v2_sub(to, from), 0))
            return true;
    }
    return false;
}

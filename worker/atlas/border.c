#include "worker/atlas/border.h"

/* Boxes are compared a block at a time, which compilers turn into vector instructions. */
enum {
    BLOCK = 16
};

/* A triangle under test. */
struct probe {
    vec2 uvs[3];
    vec2 inward[3]; /* unit normals of its edges */
    vec3 points[3];
    vec3 along_u, along_v; /* its plane in space */
    float height;          /* the least */
    float slack, texel;
};

/* A point both in the plane and in space. */
struct spot {
    vec2 uv;
    vec3 point;
};

void border_start(struct border *border, const struct surface *surface, const vec2 *uvs,
                  uint32_t *slots, float texel)
{
    border->surface = surface;
    border->uvs = uvs;
    border->slots = slots;
    border->texel = texel;
    border->count = 0;
}

static vec2 left_normal(vec2 from, vec2 to)
{
    vec2 span = v2_sub(to, from);
    return v2_scale((vec2){-span.y, span.x}, 1 / sqrtf(maxf(v2_dot(span, span), FLT_MIN)));
}

static struct probe probe_new(const struct border *border, uint32_t triangle)
{
    struct probe probe = {.height = INFINITY, .texel = border->texel};
    float largest = 0;
    for (uint32_t k = 0, corner = 3 * triangle; k < 3; k++, corner++) {
        probe.uvs[k] = border->uvs[corner];
        probe.points[k] = surface_point(border->surface, corner);
        probe.inward[k] = left_normal(probe.uvs[k], border->uvs[next_corner(corner)]);
        largest = maxf(largest, maxf(fabsf(probe.uvs[k].x), fabsf(probe.uvs[k].y)));
    }
    for (int k = 0; k < 3; k++)
        probe.height = minf(probe.height,
                            v2_dot(v2_sub(probe.uvs[(k + 2) % 3], probe.uvs[k]), probe.inward[k]));
    /* Rounding of the UVs is always forgiven. That of the positions is while it cannot be seen, and
     * would not let an edge pass right through a thin triangle. */
    probe.slack =
        minf(minf(6 * border->surface->tolerance, border->texel / 1024), probe.height / 2);
    probe.slack = maxf(probe.slack, 4 * FLT_EPSILON * largest);

    vec2 b = v2_sub(probe.uvs[1], probe.uvs[0]), c = v2_sub(probe.uvs[2], probe.uvs[0]);
    vec3 to_b = v3_sub(probe.points[1], probe.points[0]);
    vec3 to_c = v3_sub(probe.points[2], probe.points[0]);
    float inverse = 1 / v2_cross(b, c);
    probe.along_u = v3_madd(v3_scale(to_b, c.y * inverse), to_c, -b.y * inverse);
    probe.along_v = v3_madd(v3_scale(to_c, b.x * inverse), to_b, -c.x * inverse);
    return probe;
}

/* Whether the triangle reaches the chart's side, the left, of the edge from `a` to `b`. */
static bool overlaps(const struct probe *probe, vec2 a, vec2 b)
{
    for (int k = 0; k < 3; k++) {
        float depth_a = v2_dot(v2_sub(a, probe->uvs[k]), probe->inward[k]);
        float depth_b = v2_dot(v2_sub(b, probe->uvs[k]), probe->inward[k]);
        /* An edge that runs along ours in the same direction belongs to a duplicate. */
        bool same_way =
            minf(depth_a, depth_b) >= -probe->slack && v2_cross(v2_sub(b, a), probe->inward[k]) > 0;
        if (maxf(depth_a, depth_b) <= probe->slack && !same_way)
            return false;
    }
    vec2 normal = left_normal(a, b);
    float least = INFINITY, most = -INFINITY;
    for (int k = 0; k < 3; k++) {
        float depth = v2_dot(v2_sub(probe->uvs[k], a), normal);
        least = minf(least, depth);
        most = maxf(most, depth);
    }
    return most > probe->slack && least <= probe->slack;
}

static bool in_plane(const struct probe *probe, struct spot spot)
{
    vec2 offset = v2_sub(spot.uv, probe->uvs[0]);
    vec3 expected =
        v3_madd(v3_madd(probe->points[0], probe->along_u, offset.x), probe->along_v, offset.y);
    vec3 miss = v3_sub(expected, spot.point);
    return v3_dot(miss, miss) < probe->texel * probe->texel;
}

/* Whether `spot` would share texels with a part of the segment that is far from it in space. */
static bool is_stranger(struct spot spot, struct spot a, struct spot b, float texel)
{
    vec2 span = v2_sub(b.uv, a.uv), offset = v2_sub(spot.uv, a.uv);
    float along = clampf(v2_dot(offset, span) / v2_dot(span, span), 0, 1);
    vec2 gap = v2_sub(offset, v2_scale(span, along));
    if (v2_dot(gap, gap) >= 4 * texel * texel)
        return false;
    return v3_length(v3_sub(spot.point, v3_lerp(a.point, b.point, along))) >
           2 * sqrtf(v2_dot(gap, gap)) + texel;
}

/* As beside a ramp, which seen from above touches the floor all along its side. */
static bool would_bleed(const struct probe *probe, struct spot a, struct spot b)
{
    if (in_plane(probe, a) && in_plane(probe, b))
        return false;
    for (int k = 0; k < 3; k++) {
        struct spot from = {probe->uvs[k], probe->points[k]};
        struct spot to = {probe->uvs[(k + 1) % 3], probe->points[(k + 1) % 3]};
        if (is_stranger(from, a, b, probe->texel) || is_stranger(a, from, to, probe->texel) ||
            is_stranger(b, from, to, probe->texel))
            return true;
    }
    return false;
}

static inline int box_meets(const struct border *border, size_t slot, vec2 min, vec2 max)
{
    return (border->min_x[slot] <= max.x) & (border->max_x[slot] >= min.x) &
           (border->min_y[slot] <= max.y) & (border->max_y[slot] >= min.y);
}

bool border_admits(const struct border *border, uint32_t triangle)
{
    if (border->count + 3 > BORDER_MOST_EDGES)
        return false;
    struct probe probe = probe_new(border, triangle);
    /* No edge could be seen to cross so thin a needle. */
    if (probe.height <= probe.slack)
        return false;
    const vec2 *uv = probe.uvs;
    vec2 min = {minf(uv[0].x, minf(uv[1].x, uv[2].x)), minf(uv[0].y, minf(uv[1].y, uv[2].y))};
    vec2 max = {maxf(uv[0].x, maxf(uv[1].x, uv[2].x)), maxf(uv[0].y, maxf(uv[1].y, uv[2].y))};
    /* Triangles far smaller than a texel would each have much of the rim in reach. */
    float reach = 2 * minf(border->texel, maxf(max.x - min.x, max.y - min.y));
    min = v2_sub(min, (vec2){reach, reach});
    max = v2_add(max, (vec2){reach, reach});

    for (size_t first = 0; first < border->count; first += BLOCK) {
        int meets[BLOCK], any = 0;
        for (size_t i = 0; i < BLOCK; i++)
            any |= meets[i] = box_meets(border, first + i, min, max);
        for (size_t i = 0; any && i < BLOCK && first + i < border->count; i++) {
            if (!meets[i])
                continue;
            uint32_t from = border->edges[first + i], to = next_corner(from);
            struct spot a = {border->uvs[from], surface_point(border->surface, from)};
            struct spot b = {border->uvs[to], surface_point(border->surface, to)};
            if (overlaps(&probe, a.uv, b.uv) || would_bleed(&probe, a, b))
                return false;
        }
    }
    return true;
}

static void put(struct border *border, size_t slot, uint32_t edge)
{
    vec2 a = border->uvs[edge], b = border->uvs[next_corner(edge)];
    border->edges[slot] = edge;
    border->slots[edge] = slot;
    border->min_x[slot] = minf(a.x, b.x);
    border->min_y[slot] = minf(a.y, b.y);
    border->max_x[slot] = maxf(a.x, b.x);
    border->max_y[slot] = maxf(a.y, b.y);
}

void border_add(struct border *border, uint32_t triangle)
{
    for (uint32_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++) {
        uint32_t twin = surface_twin(border->surface, edge);
        uint32_t slot = twin == NONE ? NONE : border->slots[twin];
        if (slot < border->count && border->edges[slot] == twin &&
            edges_coincide(border->uvs, edge, twin))
            put(border, slot, border->edges[--border->count]);
        else
            put(border, border->count++, edge);
    }
}

/* Step 3 of unwrap.h. */
#include "worker/atlas/unwrap.h"

/* How many of a hull's sides are tried as the bottom of its box. */
enum {
    MOST_DIRECTIONS = 96
};

/* A chart that covers less than this share of its box, such as a winding road, is cut while the
 * box is larger than this share of a page. Little could be packed around it. */
#define SPARSE_FILL 0.3f
#define LARGE_BOX 0.02f

struct shaping {
    struct batch *batch;
    struct unwrapping *mesh;
    uint32_t stamp; /* marks the triangles of the chart in hand in mesh->group */
    ARRAY(uint32_t) rim;
    ARRAY(vec2) points, hull;
};

/* A box around a chart, at any angle. */
struct tilted_box {
    vec2 axis; /* unit, along its longer side */
    vec2 min, size;
};

static vec2 turned(vec2 axis, vec2 point)
{
    return (vec2){v2_dot(axis, point), v2_cross(axis, point)};
}

static void find_rim(struct shaping *shaping, struct chart_run chart)
{
    struct unwrapping *mesh = shaping->mesh;
    const uint32_t *triangles = shaping->batch->triangles.items + chart.first;
    shaping->stamp++;
    shaping->rim.count = 0;
    for (uint32_t i = 0; i < chart.count; i++)
        mesh->group[triangles[i]] = shaping->stamp;
    for (uint32_t i = 0; i < chart.count; i++)
        for (uint32_t edge = 3 * triangles[i]; edge < 3 * triangles[i] + 3; edge++) {
            uint32_t twin = surface_twin(&mesh->surface, edge);
            if (twin == NONE || mesh->group[twin / 3] != shaping->stamp ||
                !edges_coincide(mesh->uvs, edge, twin))
                ARRAY_PUSH(shaping->rim, edge);
        }
}

static int compare_points(const void *left, const void *right)
{
    const vec2 *a = left, *b = right;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

/* Andrew's monotone chain. The first point is repeated at the end. */
static void find_hull(struct shaping *shaping)
{
    size_t count = shaping->rim.count, used = 0;
    ARRAY_RESERVE(shaping->points, count);
    ARRAY_RESERVE(shaping->hull, 2 * count);
    vec2 *points = shaping->points.items, *hull = shaping->hull.items;
    for (size_t i = 0; i < count; i++)
        points[i] = shaping->mesh->uvs[shaping->rim.items[i]];
    qsort(points, count, sizeof *points, compare_points);
    for (size_t i = 0, kept = 1; i + 1 < 2 * count; i++) {
        vec2 point = points[i < count ? i : 2 * count - 2 - i];
        if (i == count)
            kept = used;
        while (used > kept &&
               v2_cross(v2_sub(hull[used - 1], hull[used - 2]), v2_sub(point, hull[used - 1])) <= 0)
            used--;
        hull[used++] = point;
    }
    shaping->hull.count = used;
}

static struct tilted_box box_along(vec2 axis, const vec2 *points, size_t count)
{
    vec2 min = {FLT_MAX, FLT_MAX}, max = {-FLT_MAX, -FLT_MAX};
    for (size_t i = 0; i < count; i++) {
        vec2 point = turned(axis, points[i]);
        min = (vec2){minf(min.x, point.x), minf(min.y, point.y)};
        max = (vec2){maxf(max.x, point.x), maxf(max.y, point.y)};
    }
    return (struct tilted_box){axis, min, v2_sub(max, min)};
}

/* The box that is smallest once it has its gutter. Leaves the chart's rim in `shaping`. */
static struct tilted_box find_box(struct shaping *shaping, struct chart_run chart, float gutter)
{
    find_rim(shaping, chart);
    find_hull(shaping);
    const vec2 *hull = shaping->hull.items;
    size_t count = shaping->hull.count;
    struct tilted_box best = {.axis = {1, 0}};
    float least = INFINITY;
    for (size_t i = 0; i + 1 < count; i += 1 + count / MOST_DIRECTIONS) {
        vec2 side = v2_sub(hull[i + 1], hull[i]);
        if (!(v2_dot(side, side) > FLT_MIN))
            continue;
        struct tilted_box box =
            box_along(v2_scale(side, 1 / sqrtf(v2_dot(side, side))), hull, count);
        float cost = box.size.x * box.size.y + gutter * (box.size.x + box.size.y);
        if (cost < least) {
            least = cost;
            best = box;
        }
    }
    vec2 axis = best.size.x >= best.size.y ? best.axis : (vec2){-best.axis.y, best.axis.x};
    return box_along(axis, shaping->points.items, shaping->rim.count);
}

/* Moves to the front the triangles that lie before a cut across the box, `share` of the way along
 * it. Returns their number, or 0 if the triangles are so long that the cut would gain little. */
static uint32_t cut(struct shaping *shaping, struct chart_run chart, struct tilted_box box,
                    float share)
{
    uint32_t *triangles = shaping->batch->triangles.items + chart.first, before = 0;
    float lows[2] = {FLT_MAX, FLT_MAX}, highs[2] = {-FLT_MAX, -FLT_MAX};
    for (uint32_t i = 0; i < chart.count; i++) {
        uint32_t t = triangles[i];
        struct tilted_box own = box_along(box.axis, shaping->mesh->uvs + 3 * (size_t)t, 3);
        /* The odd factor keeps the cut off the middle of a regular row of triangles. */
        int side = own.min.x + own.size.x / 2 > box.min.x + box.size.x * share * 1.0001f;
        lows[side] = minf(lows[side], own.min.x);
        highs[side] = maxf(highs[side], own.min.x + own.size.x);
        if (side == 0) {
            triangles[i] = triangles[before];
            triangles[before++] = t;
        }
    }
    float longer = maxf(highs[0] - lows[0], highs[1] - lows[1]);
    return before < chart.count && longer < 0.9f * box.size.x ? before : 0;
}

/* Maps the chart's box to 0 to 1, and returns the area that the chart then has. v runs down the
 * page, so it is reversed to show the front unmirrored. */
static double normalize(struct shaping *shaping, struct chart_run chart, struct tilted_box box)
{
    struct unwrapping *mesh = shaping->mesh;
    double fill = 0;
    for (uint32_t i = chart.first; i < chart.first + chart.count; i++) {
        uint32_t t = shaping->batch->triangles.items[i];
        vec2 *uvs = mesh->uvs + 3 * (size_t)t;
        for (int k = 0; k < 3; k++) {
            vec2 offset = v2_sub(turned(box.axis, uvs[k]), box.min);
            uvs[k] = (vec2){clampf(offset.x / box.size.x, 0, 1),
                            1 - clampf(offset.y / box.size.y, 0, 1)};
        }
        /* A lone needle can be so thin that turning it has flattened it, or worse. */
        if (chart.count == 1 && !(unwrapping_area(mesh, t) < 0))
            memcpy(uvs, (vec2[]){{0, 1}, {1, 1}, {0, 0}}, 3 * sizeof *uvs);
        fill -= unwrapping_area(mesh, t);
    }
    return fill;
}

static void add_island(struct shaping *shaping, struct chart_run chart, struct tilted_box box)
{
    struct batch *batch = shaping->batch;
    struct unwrapping *mesh = shaping->mesh;
    struct island island = {.first = chart.first,
                            .count = chart.count,
                            .first_edge = batch->outlines.count,
                            .edge_count = shaping->rim.count,
                            .largest = batch->triangles.items[chart.first],
                            .fill = clampf(normalize(shaping, chart, box), 0, 1)};
    double area = 0;
    for (uint32_t i = chart.first; i < chart.first + chart.count; i++) {
        uint32_t t = batch->triangles.items[i];
        area += mesh->surface.areas[t];
        if (mesh->surface.areas[t] > mesh->surface.areas[island.largest])
            island.largest = t;
    }
    /* Gives back the area that projection took. */
    float growth = clampf(sqrt(area / ((double)island.fill * box.size.x * box.size.y)), 1, 2);
    island.size = v2_scale(box.size, growth * chart.weight);
    for (size_t i = 0; i < shaping->rim.count; i++) {
        uint32_t edge = shaping->rim.items[i];
        ARRAY_PUSH(batch->outlines,
                   (struct segment){mesh->uvs[edge], mesh->uvs[next_corner(edge)]});
    }
    ARRAY_PUSH(batch->islands, island);
}

/* Into how many lengths a chart should be cut. */
static float count_lengths(const struct shaping *shaping, struct chart_run chart,
                           struct tilted_box box, float page)
{
    float box_area = box.size.x * box.size.y;
    if (box.size.x > page || box_area < LARGE_BOX * page * page)
        return ceilf(box.size.x / page);
    double area = 0;
    for (uint32_t i = chart.first; i < chart.first + chart.count; i++)
        area += unwrapping_area(shaping->mesh, shaping->batch->triangles.items[i]);
    return area < SPARSE_FILL * box_area ? 2 : 1;
}

void islands_make(struct batch *batch, struct gauge gauge)
{
    struct shaping shaping = {.batch = batch, .mesh = batch->mesh, .stamp = batch->patches.count};
    /* The halves of a chart that is cut go to the end of the list. */
    for (size_t c = 0; c < batch->charts.count; c++) {
        struct chart_run chart = batch->charts.items[c];
        struct tilted_box box = find_box(&shaping, chart, 2 * gauge.texel / chart.weight);
        float lengths = count_lengths(&shaping, chart, box, gauge.page / chart.weight);
        uint32_t before =
            lengths > 1 ? cut(&shaping, chart, box, floorf(lengths / 2) / lengths) : 0;
        if (before) {
            ARRAY_PUSH(batch->charts, (struct chart_run){chart.first, before, chart.weight});
            ARRAY_PUSH(batch->charts, (struct chart_run){chart.first + before, chart.count - before,
                                                         chart.weight});
        } else {
            add_island(&shaping, chart, box);
        }
    }
    free(shaping.rim.items);
    free(shaping.points.items);
    free(shaping.hull.items);
}

#include "worker/bakes/lightmap/seams.h"

enum {
    SCOUTED_RUN = 24
};

#define STITCHES_PER_TEXEL 1.5f

struct edge_finder {
    const struct geometry *geometry;
    const struct atlas *atlas;
    float per_metre; /* corners that round to the same step of this are one */
    /* Open-addressed, by the hash of an edge's ends. An edge is 3 * triangle + its first corner. */
    struct slot {
        uint32_t check, edge_plus_one;
    } * slots;
    size_t mask;
    bool *settled; /* by edge: it has found its other side */
    const struct tracer *tracer;
    uint32_t page;
    stitch_list stitches;
};

struct end {
    vec3 position, normal;
    vec2 texel;
};

static struct end end_of(const struct edge_finder *finder, uint32_t edge, uint32_t which)
{
    uint32_t triangle = edge / 3, corner = (edge + which) % 3;
    const struct geometry *geometry = finder->geometry;
    uint32_t vertex = geometry->triangles[triangle].corners[corner];
    struct end end = {
        geometry->positions[vertex], geometry->normals[vertex],
        v2_scale(finder->atlas->uvs[triangle].corners[corner], (float)finder->atlas->size)};
    if (v3_dot(end.normal, end.normal) == 0)
        end.normal = v3_normalize(geometry_cross(geometry, triangle));
    return end;
}

static bool ends_meet(const struct edge_finder *finder, struct end a, struct end b)
{
    return v3_length(v3_sub(a.position, b.position)) * finder->per_metre < 2 &&
           v3_dot(a.normal, b.normal) > 0.99f;
}

static bool same_in_page(const struct atlas *atlas, uint32_t edge, uint32_t other)
{
    const vec2 *a = atlas->uvs[edge / 3].corners, *b = atlas->uvs[other / 3].corners;
    vec2 first = v2_sub(a[edge % 3], b[(other + 1) % 3]),
         second = v2_sub(a[(edge + 1) % 3], b[other % 3]);
    return v2_dot(first, first) + v2_dot(second, second) == 0;
}

static bool are_drawn_together(const struct edge_finder *finder, uint32_t triangle, uint32_t other)
{
    const struct chart *charts = finder->atlas->charts;
    const uint32_t *chart_of = finder->atlas->chart_of_triangle;
    return instances_meet(&finder->geometry->instances[charts[chart_of[triangle]].instance],
                          &finder->geometry->instances[charts[chart_of[other]].instance]);
}

/* The two edges run opposite ways, as those of neighbouring triangles do. */
static void add_seam(struct edge_finder *finder, uint32_t edge, uint32_t other)
{
    if (same_in_page(finder->atlas, edge, other)) {
        finder->settled[edge] = finder->settled[other] = true;
        return;
    }
    struct end a = end_of(finder, edge, 0), b = end_of(finder, edge, 1);
    struct end c = end_of(finder, other, 1), d = end_of(finder, other, 0);
    if (!ends_meet(finder, a, c) || !ends_meet(finder, b, d) ||
        !are_drawn_together(finder, edge / 3, other / 3))
        return;
    finder->settled[edge] = finder->settled[other] = true;
    vec2 first = v2_sub(b.texel, a.texel), second = v2_sub(d.texel, c.texel);
    float length = sqrtf(maxf(v2_dot(first, first), v2_dot(second, second)));
    int count = (int)minf(length * STITCHES_PER_TEXEL + 0.8f, 1e5f);
    for (int i = 0; i < count; i++) {
        float t = ((float)i + 0.5f) / (float)count;
        ARRAY_PUSH(finder->stitches,
                   (struct stitch){{v2_lerp(a.texel, b.texel, t), v2_lerp(c.texel, d.texel, t)}});
    }
}

static uint32_t corner_key(const struct edge_finder *finder, vec3 position)
{
    /* The odd offset keeps round numbers from lying where a step ends. */
    vec3 steps =
        v3_madd(v3_splat(0.37f), v3_sub(position, finder->geometry->bounds.min), finder->per_metre);
    return random_mix(random_mix((uint32_t)(int)steps.x, (uint32_t)(int)steps.y),
                      (uint32_t)(int)steps.z);
}

static void add_triangle(struct edge_finder *finder, uint32_t triangle)
{
    uint32_t keys[4];
    for (int i = 0; i < 3; i++)
        keys[i] = corner_key(
            finder, finder->geometry->positions[finder->geometry->triangles[triangle].corners[i]]);
    keys[3] = keys[0];
    for (uint32_t i = 0; i < 3; i++) {
        size_t at = random_hash(keys[i] + keys[i + 1]) & finder->mask;
        int tries = 0;
        /* Bounded, since any number of triangles may share an edge. */
        for (; finder->slots[at].edge_plus_one && tries < 32; at = (at + 1) & finder->mask, tries++)
            if (finder->slots[at].check == keys[i + 1] - keys[i])
                add_seam(finder, 3 * triangle + i, finder->slots[at].edge_plus_one - 1);
        finder->slots[at] = (struct slot){keys[i] - keys[i + 1], 3 * triangle + i + 1};
    }
}

/* Where a point of an edge lies on a triangle just past it, if there is one in the same plane. */
static bool find_across(const struct edge_finder *finder, uint32_t own, vec3 point, vec3 out,
                        vec3 face, vec2 *texel)
{
    const struct atlas *atlas = finder->atlas;
    float step = v3_length(out);
    struct hit hit = trace_one(finder->tracer, v3_madd(v3_add(point, out), face, step),
                               v3_scale(face, -1), 2 * step);
    /* Of two edges that lie along each other, one is enough. */
    if (hit.triangle == NO_TRIANGLE || hit.triangle <= own ||
        v3_dot(v3_normalize(hit.face), face) < 0.999f)
        return false;
    uint32_t chart = atlas->chart_of_triangle[hit.triangle];
    if (chart == NO_CHART || atlas->charts[chart].page != finder->page ||
        !are_drawn_together(finder, own, hit.triangle))
        return false;
    const vec2 *uv = atlas->uvs[hit.triangle].corners;
    *texel = v2_scale(v2_on_triangle(uv[0], uv[1], uv[2], hit.at), (float)atlas->size);
    return true;
}

/* Walls built of pieces meet in T-junctions, where edges share no ends. */
static void add_loose_edge(struct edge_finder *finder, uint32_t edge)
{
    struct end a = end_of(finder, edge, 0), b = end_of(finder, edge, 1);
    vec2 run = v2_sub(b.texel, a.texel);
    float length = minf(sqrtf(v2_dot(run, run)), 1e5f);
    if (length < 2)
        return;
    vec3 face = v3_normalize(geometry_cross(finder->geometry, edge / 3));
    vec3 out = v3_scale(v3_cross(v3_sub(b.position, a.position), face), 0.03f / length);
    int count = (int)(length * STITCHES_PER_TEXEL);
    for (int first = 0; first < count; first += SCOUTED_RUN) {
        /* Most edges have nothing beside them, which one ray shows for a whole run. */
        int points = mini(count - first, SCOUTED_RUN);
        for (int i = -1; i < points; i++) {
            float t = ((float)first + (i < 0 ? (float)points / 2 : (float)i + 0.5f)) / (float)count;
            struct stitch stitch = {{v2_lerp(a.texel, b.texel, t)}};
            bool found = find_across(finder, edge / 3, v3_lerp(a.position, b.position, t), out,
                                     face, &stitch.sides[1]);
            if (i < 0 && !found)
                break;
            if (i >= 0 && found)
                ARRAY_PUSH(finder->stitches, stitch);
        }
    }
}

static void add_loose_edges(struct edge_finder *finder, uint32_t triangle)
{
    for (uint32_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++)
        if (!finder->settled[edge])
            add_loose_edge(finder, edge);
}

static void for_triangles(struct edge_finder *finder, void (*visit)(struct edge_finder *, uint32_t))
{
    const struct atlas *atlas = finder->atlas;
    for (size_t i = 0; i < atlas->chart_count; i++) {
        const struct chart *chart = &atlas->charts[i];
        for (uint32_t k = 0; chart->page == finder->page && k < chart->count; k++)
            visit(finder, atlas->chart_triangles[chart->first + k]);
    }
}

stitch_list seams_find(const struct world *world, const struct atlas *atlas, uint32_t page)
{
    const struct geometry *geometry = world->geometry;
    size_t triangles = 0;
    for (size_t i = 0; i < atlas->chart_count; i++)
        triangles += atlas->charts[i].page == page ? atlas->charts[i].count : 0;
    struct edge_finder finder = {.geometry = geometry,
                                 .atlas = atlas,
                                 .settled = mem_alloc(3 * geometry->triangle_count, sizeof(bool)),
                                 .tracer = world->tracer,
                                 .page = page,
                                 .per_metre = minf(atlas->texels_per_meter * 64,
                                                   1e9f / v3_largest(box_size(geometry->bounds))),
                                 .mask = ((size_t)2 << ilogbf((float)triangles * 5 + 1)) - 1};
    finder.slots = mem_alloc(finder.mask + 1, sizeof *finder.slots);
    for_triangles(&finder, add_triangle);
    free(finder.slots);
    for_triangles(&finder, add_loose_edges);
    free(finder.settled);
    return finder.stitches;
}

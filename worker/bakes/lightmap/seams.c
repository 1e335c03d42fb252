#include "worker/bakes/lightmap/seams.h"

#include "worker/light/site.h"

enum {
    SCOUTED_RUN = 24
};

#define STITCHES_PER_TEXEL 1.5f
/* Enough for two unlike grids to agree between the stitches too. */
#define CROSSINGS_PER_TEXEL 3.0f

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
    uint32_t page; /* NO_PAGE to find the crossings instead */
    float per_texel;
    stitch_list stitches;
    crossing_list crossings;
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

static const struct chart *chart_of(const struct atlas *atlas, uint32_t triangle)
{
    return &atlas->charts[atlas->chart_of_triangle[triangle]];
}

static bool share_a_page(const struct atlas *atlas, uint32_t triangle, uint32_t other)
{
    return chart_of(atlas, triangle)->page == chart_of(atlas, other)->page;
}

static bool is_sought(const struct edge_finder *finder, uint32_t triangle, uint32_t other)
{
    return share_a_page(finder->atlas, triangle, other) == (finder->page != NO_PAGE);
}

static void add_stitch(struct edge_finder *finder, uint32_t triangle, vec2 texel, uint32_t other,
                       vec2 other_texel)
{
    const struct atlas *atlas = finder->atlas;
    struct stitch stitch = {{tap_at(atlas->size, texel), tap_at(atlas->size, other_texel)}};
    if (finder->page != NO_PAGE)
        ARRAY_PUSH(finder->stitches, stitch);
    else
        ARRAY_PUSH(finder->crossings,
                   (struct crossing){
                       stitch, {chart_of(atlas, triangle)->page, chart_of(atlas, other)->page}});
}

static bool same_in_page(const struct atlas *atlas, uint32_t edge, uint32_t other)
{
    const vec2 *a = atlas->uvs[edge / 3].corners, *b = atlas->uvs[other / 3].corners;
    vec2 first = v2_sub(a[edge % 3], b[(other + 1) % 3]),
         second = v2_sub(a[(edge + 1) % 3], b[other % 3]);
    return v2_dot(first, first) + v2_dot(second, second) == 0 &&
           share_a_page(atlas, edge / 3, other / 3);
}

static bool are_drawn_together(const struct edge_finder *finder, uint32_t triangle, uint32_t other)
{
    const struct instance *instances = finder->geometry->instances;
    return instances_meet(&instances[chart_of(finder->atlas, triangle)->instance],
                          &instances[chart_of(finder->atlas, other)->instance]);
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
    if (!is_sought(finder, edge / 3, other / 3))
        return;
    vec2 first = v2_sub(b.texel, a.texel), second = v2_sub(d.texel, c.texel);
    float length = sqrtf(maxf(v2_dot(first, first), v2_dot(second, second)));
    int count = (int)minf(length * finder->per_texel + 0.8f, 1e5f);
    for (int i = 0; i < count; i++) {
        float t = ((float)i + 0.5f) / (float)count;
        add_stitch(finder, edge / 3, v2_lerp(a.texel, b.texel, t), other / 3,
                   v2_lerp(c.texel, d.texel, t));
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

/* The weights of corners 1 and 2 for a point in the triangle's plane. */
static vec2 weights_at(const struct geometry *geometry, uint32_t triangle, vec3 point)
{
    struct facet facet = facet_load(geometry, triangle);
    vec3 offset = v3_sub(point, facet.corner);
    float area = v3_dot(v3_cross(facet.edge1, facet.edge2), facet.face);
    return (vec2){v3_dot(v3_cross(offset, facet.edge2), facet.face) / area,
                  v3_dot(v3_cross(facet.edge1, offset), facet.face) / area};
}

/* The triangle just past a point of an edge, in the same plane, and where the point lies on it; or
 * NO_TRIANGLE. */
static uint32_t find_across(const struct edge_finder *finder, uint32_t own, vec3 point, vec3 out,
                            vec3 face, vec2 *texel)
{
    const struct atlas *atlas = finder->atlas;
    float step = v3_length(out);
    struct hit hit = trace_one(finder->tracer, v3_madd(v3_add(point, out), face, step),
                               v3_scale(face, -1), 2 * step);
    /* Of two edges that lie along each other, one is enough. */
    if (hit.triangle == NO_TRIANGLE || hit.triangle <= own ||
        v3_dot(v3_normalize(hit.face), face) < 0.999f ||
        atlas->chart_of_triangle[hit.triangle] == NO_CHART ||
        !are_drawn_together(finder, own, hit.triangle))
        return NO_TRIANGLE;
    const vec2 *uv = atlas->uvs[hit.triangle].corners;
    vec2 at = weights_at(finder->geometry, hit.triangle, point);
    *texel = v2_scale(v2_on_triangle(uv[0], uv[1], uv[2], at), (float)atlas->size);
    return hit.triangle;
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
    int count = (int)(length * finder->per_texel);
    for (int first = 0; first < count; first += SCOUTED_RUN) {
        /* Most edges have nothing beside them, which one ray shows for a whole run. */
        int points = mini(count - first, SCOUTED_RUN);
        for (int i = -1; i < points; i++) {
            float t = ((float)first + (i < 0 ? (float)points / 2 : (float)i + 0.5f)) / (float)count;
            vec2 texel;
            uint32_t other = find_across(finder, edge / 3, v3_lerp(a.position, b.position, t), out,
                                         face, &texel);
            if (i < 0 && other == NO_TRIANGLE)
                break;
            if (i >= 0 && other != NO_TRIANGLE && is_sought(finder, edge / 3, other))
                add_stitch(finder, edge / 3, v2_lerp(a.texel, b.texel, t), other, texel);
        }
    }
}

static void add_loose_edges(struct edge_finder *finder, uint32_t triangle)
{
    for (uint32_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++)
        if (!finder->settled[edge])
            add_loose_edge(finder, edge);
}

static bool is_searched(const struct edge_finder *finder, const struct chart *chart)
{
    return finder->page == NO_PAGE || chart->page == finder->page;
}

static void for_triangles(struct edge_finder *finder, void (*visit)(struct edge_finder *, uint32_t))
{
    const struct atlas *atlas = finder->atlas;
    for (size_t i = 0; i < atlas->chart_count; i++) {
        const struct chart *chart = &atlas->charts[i];
        for (uint32_t k = 0; is_searched(finder, chart) && k < chart->count; k++)
            visit(finder, atlas->chart_triangles[chart->first + k]);
    }
}

static struct edge_finder search(const struct world *world, const struct atlas *atlas,
                                 uint32_t page)
{
    const struct geometry *geometry = world->geometry;
    struct edge_finder finder = {
        .geometry = geometry,
        .atlas = atlas,
        .settled = mem_alloc(3 * geometry->triangle_count, sizeof(bool)),
        .tracer = world->tracer,
        .page = page,
        .per_texel = page == NO_PAGE ? CROSSINGS_PER_TEXEL : STITCHES_PER_TEXEL,
        .per_metre =
            minf(atlas->texels_per_meter * 64, 1e9f / v3_largest(box_size(geometry->bounds)))};
    size_t triangles = 0;
    for (size_t i = 0; i < atlas->chart_count; i++)
        triangles += is_searched(&finder, &atlas->charts[i]) ? atlas->charts[i].count : 0;
    finder.mask = ((size_t)2 << ilogbf((float)triangles * 5 + 1)) - 1;
    finder.slots = mem_alloc(finder.mask + 1, sizeof *finder.slots);
    for_triangles(&finder, add_triangle);
    free(finder.slots);
    for_triangles(&finder, add_loose_edges);
    free(finder.settled);
    return finder;
}

stitch_list seams_find(const struct world *world, const struct atlas *atlas, uint32_t page)
{
    return search(world, atlas, page).stitches;
}

crossing_list seams_find_crossings(const struct world *world, const struct atlas *atlas)
{
    return search(world, atlas, NO_PAGE).crossings;
}

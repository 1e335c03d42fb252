#include "worker/bakes/lightmap/seams.h"

#include "worker/bakes/lightmap/sheet.h"

enum {
    ROUNDS = 4
};

#define STITCHES_PER_TEXEL 1.5f
/* Texels on the chart hold what was measured there. Those beside it take most of a correction. */
#define CENTERED_MOBILITY 0.2f

struct edge_finder {
    const struct geometry *geometry;
    const struct atlas *atlas;
    float per_metre; /* corners that round to the same step of this are one */
    /* Open-addressed, by the hash of an edge's ends. An edge is 3 * triangle + its first corner. */
    struct slot {
        uint32_t check, edge_plus_one;
    } * slots;
    size_t mask;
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

/* The two edges run opposite ways, as those of neighbouring triangles do. */
static void add_seam(struct edge_finder *finder, uint32_t edge, uint32_t other)
{
    if (same_in_page(finder->atlas, edge, other))
        return;
    struct end a = end_of(finder, edge, 0), b = end_of(finder, edge, 1);
    struct end c = end_of(finder, other, 1), d = end_of(finder, other, 0);
    if (!ends_meet(finder, a, c) || !ends_meet(finder, b, d))
        return;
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

stitch_list seams_find(const struct geometry *geometry, const struct atlas *atlas, uint32_t page)
{
    size_t triangles = 0;
    for (size_t i = 0; i < atlas->chart_count; i++)
        triangles += atlas->charts[i].page == page ? atlas->charts[i].count : 0;
    struct edge_finder finder = {.geometry = geometry,
                                 .atlas = atlas,
                                 .per_metre = minf(atlas->texels_per_meter * 64,
                                                   1e9f / v3_largest(box_size(geometry->bounds))),
                                 .mask = ((size_t)2 << ilogbf((float)triangles * 5 + 1)) - 1};
    finder.slots = mem_alloc(finder.mask + 1, sizeof *finder.slots);
    for (size_t i = 0; i < atlas->chart_count; i++) {
        const struct chart *chart = &atlas->charts[i];
        for (uint32_t k = 0; chart->page == page && k < chart->count; k++)
            add_triangle(&finder, atlas->chart_triangles[chart->first + k]);
    }
    free(finder.slots);
    return finder.stitches;
}

/* A bilinear read. */
struct read {
    size_t at[4];
    float weights[4], mobilities[4];
    vec3 texels[4], value;
    float give; /* how far the value moves for a unit of pull */
};

static void read_at(const struct page *page, vec2 point, struct read *read)
{
    float last = (float)page->size - 1.001f;
    float x = clampf(point.x - 0.5f, 0, last), y = clampf(point.y - 0.5f, 0, last);
    int left = (int)x, top = (int)y;
    x -= (float)left;
    y -= (float)top;
    read->value = v3_splat(0);
    read->give = 0;
    for (int i = 0; i < 4; i++) {
        size_t at = read->at[i] = (size_t)(top + i / 2) * page->size + (size_t)(left + i % 2);
        float weight = read->weights[i] = (i % 2 ? x : 1 - x) * (i / 2 ? y : 1 - y);
        read->texels[i] = page_get(page, at);
        read->value = v3_madd(read->value, read->texels[i], weight);
        /* Moving in proportion to brightness leaves a black texel black. */
        read->mobilities[i] =
            v3_mean(read->texels[i]) * (page->ranks[at] == UINT8_MAX ? CENTERED_MOBILITY : 1);
        read->give += weight * weight * read->mobilities[i];
    }
}

static void close_stitch(struct page *page, const struct stitch *stitch)
{
    struct read reads[2];
    for (int side = 0; side < 2; side++)
        read_at(page, stitch->sides[side], &reads[side]);
    vec3 gap = v3_sub(reads[1].value, reads[0].value);
    float contrast = v3_mean(v3_abs(gap)) / v3_mean(v3_add(reads[0].value, reads[1].value));
    /* Sides that differ widely are lit differently for a reason, such as a wall on the seam. */
    float strength = clampf(2 - contrast * 8, 0, 1);
    if (!(contrast > 0.001f && strength > 0))
        return;
    vec3 pull = v3_scale(gap, 0.8f * strength / (reads[0].give + reads[1].give));
    for (int side = 0; side < 2; side++) {
        const struct read *read = &reads[side];
        for (int i = 0; i < 4; i++)
            page_set(page, read->at[i],
                     v3_madd(read->texels[i], pull,
                             (side ? -1.0f : 1.0f) * read->weights[i] * read->mobilities[i]));
    }
}

/* Kaczmarz's method: each stitch in turn makes the least change that would close it. */
void seams_close(struct page *page, const stitch_list *stitches)
{
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < stitches->count; i++)
            close_stitch(page, &stitches->items[round % 2 ? stitches->count - 1 - i : i]);
}

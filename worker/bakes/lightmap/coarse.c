#include "worker/bakes/lightmap/coarse.h"

enum {
    LARGEST_STRIDE = 8
};

/* Fewer nodes than this leave the filter too little to work with. */
#define LEAST_NODES 1800

static int stride_of(const struct sheet *sheet)
{
    const struct settings *settings = sheet->setup->settings;
    if (settings->lightmap.samples || settings->lightmap.denoise == DENOISE_NONE)
        return 1;
    int stride = 1;
    while (stride < LARGEST_STRIDE && sheet->count >= (size_t)(LEAST_NODES * 4 * stride * stride))
        stride *= 2;
    return stride;
}

struct building {
    struct coarse *coarse;
    int stride;
    ARRAY(struct texel) texels;
    ARRAY(struct site) sites;
    ARRAY(vec2) centers;
};

struct members {
    uint32_t texels[LARGEST_STRIDE * LARGEST_STRIDE];
    size_t count;
};

static vec2 place_of(const struct texel *texel)
{
    return (vec2){texel->x, texel->y};
}

/* Gives the next node `first`, and all of the square at `corner` that is linked to it. */
static void flood(const struct building *building, uint32_t first, const int corner[2],
                  struct members *members)
{
    const struct sheet *fine = building->coarse->fine;
    uint32_t *nodes = building->coarse->nodes, node = (uint32_t)building->texels.count;
    nodes[members->texels[0] = first] = node;
    members->count = 1;
    for (size_t i = 0; i < members->count; i++) {
        uint32_t texel = members->texels[i];
        int at[2] = {fine->texels[texel].x - corner[0], fine->texels[texel].y - corner[1]};
        for (int axis = 0; axis < 2; axis++) {
            struct link link = fine->links[axis][texel];
            if (at[axis] > 0 && nodes[link.back] == NO_TEXEL)
                nodes[members->texels[members->count++] = link.back] = node;
            if (at[axis] + 1 < building->stride && nodes[link.forth] == NO_TEXEL)
                nodes[members->texels[members->count++] = link.forth] = node;
        }
    }
}

/* The member that is nearest to their middle, and on the chart if any is. */
static uint32_t middle_of(const struct sheet *fine, const struct members *members)
{
    vec2 sum = {0};
    for (size_t i = 0; i < members->count; i++)
        sum = v2_add(sum, place_of(&fine->texels[members->texels[i]]));
    vec2 mean = v2_scale(sum, 1 / (float)members->count);
    uint32_t best = members->texels[0];
    float least = INFINITY;
    for (size_t i = 0; i < members->count; i++) {
        const struct texel *texel = &fine->texels[members->texels[i]];
        vec2 off = v2_sub(place_of(texel), mean);
        float distance = v2_dot(off, off) + (texel->flags & TEXEL_CENTERED ? 0 : 1000.0f);
        best = distance < least ? members->texels[i] : best;
        least = minf(distance, least);
    }
    return best;
}

static void add_node(struct building *building, const struct members *members, const int corner[2])
{
    const struct sheet *fine = building->coarse->fine;
    int stride = building->stride;
    uint32_t middle = middle_of(fine, members);
    struct texel node = fine->texels[middle];
    struct site site = fine->sites[middle];
    vec2 center = place_of(&node);
    bool whole = members->count == (size_t)stride * (size_t)stride;
    for (size_t i = 0; i < members->count; i++) {
        const struct texel *texel = &fine->texels[members->texels[i]];
        node.flags |= texel->flags & TEXEL_NEAR_WALL;
        whole &= texel->triangle == node.triangle && texel->flags & TEXEL_WHOLE;
    }
    /* Rays from all over the square notice what hangs over any part of it. */
    if (whole && !(node.flags & TEXEL_NEAR_WALL)) {
        float half = (float)(stride - 1) / 2;
        vec2 off = v2_sub((vec2){(float)corner[0] + half, (float)corner[1] + half}, center);
        center = v2_add(center, off);
        site.position = v3_madd(v3_madd(site.position, site.span_u, off.x), site.span_v, off.y);
        site.span_u = v3_scale(site.span_u, (float)stride);
        site.span_v = v3_scale(site.span_v, (float)stride);
    }
    site.pattern = pattern_place((uint32_t)(corner[0] / stride), (uint32_t)(corner[1] / stride));
    node.width *= (float)stride;
    ARRAY_PUSH(building->texels, node);
    ARRAY_PUSH(building->sites, site);
    ARRAY_PUSH(building->centers, center);
}

/* Takes the square's place among the sheet's. */
static void add_square(struct building *building, int column, int row)
{
    const struct sheet *fine = building->coarse->fine;
    int stride = building->stride;
    const int corner[2] = {fine->patch->low[0] + column * stride,
                           fine->patch->low[1] + row * stride};
    struct members members;
    for (int y = corner[1]; y < corner[1] + stride; y++) {
        for (int x = corner[0]; x < corner[0] + stride; x++) {
            uint32_t texel = sheet_texel_at(fine, x, y);
            if (texel == NO_TEXEL || building->coarse->nodes[texel] != NO_TEXEL)
                continue;
            flood(building, texel, corner, &members);
            add_node(building, &members, corner);
        }
    }
}

/* In the order of a sheet's own texels. */
static void add_block(struct building *building, int left, int top)
{
    size_t first = building->texels.count;
    for (int phase = 0; phase < 4; phase++)
        for (int row = top + phase / 2; row < top + BLOCK_SIDE; row += 2)
            for (int column = left + phase % 2; column < left + BLOCK_SIDE; column += 2)
                add_square(building, column, row);
    sheet_add_to_blocks(building->coarse->sheet, first, building->texels.count - first);
}

/* Where a wall splits the next square, a node is linked to the first part that it touches. */
static void link_nodes(const struct coarse *coarse)
{
    const struct sheet *fine = coarse->fine;
    struct sheet *sheet = coarse->sheet;
    sheet_unlink(sheet);
    for (uint32_t i = 0; i < fine->count; i++) {
        uint32_t node = coarse->nodes[i];
        sheet->regions[node] = coarse->nodes[fine->regions[i]];
        for (int axis = 0; axis < 2; axis++) {
            struct link *links = sheet->links[axis];
            uint32_t next = coarse->nodes[fine->links[axis][i].forth];
            if (next != node && links[node].forth == node && links[next].back == next) {
                links[node].forth = next;
                links[next].back = node;
            }
        }
    }
}

void coarse_open(struct coarse *coarse, struct sheet *fine)
{
    *coarse = (struct coarse){.fine = fine, .sheet = fine};
    int stride = stride_of(fine);
    if (stride == 1)
        return;
    struct sheet *sheet = coarse->sheet = mem_alloc(1, sizeof *sheet);
    *sheet = (struct sheet){.setup = fine->setup,
                            .thread = fine->thread,
                            .stride = stride,
                            .width = (fine->width + stride - 1) / stride,
                            .height = (fine->height + stride - 1) / stride};
    coarse->nodes = mem_resize(NULL, fine->count, sizeof *coarse->nodes);
    memset(coarse->nodes, 0xff, fine->count * sizeof *coarse->nodes);
    struct building building = {.coarse = coarse, .stride = stride};
    for (int top = 0; top < sheet->height; top += BLOCK_SIDE)
        for (int left = 0; left < sheet->width; left += BLOCK_SIDE)
            add_block(&building, left, top);
    sheet->count = building.texels.count;
    sheet->texels = building.texels.items;
    sheet->sites = building.sites.items;
    coarse->centers = building.centers.items;
    link_nodes(coarse);
}

void coarse_close(struct coarse *coarse)
{
    if (!coarse->nodes)
        return;
    sheet_close(coarse->sheet);
    free(coarse->sheet);
    free(coarse->nodes);
    free(coarse->centers);
}

float *coarse_means(const struct coarse *coarse, const float *values)
{
    size_t count = coarse->sheet->count;
    if (!coarse->nodes)
        return mem_copy(values, count, sizeof *values);
    float *means = mem_alloc(count, sizeof *means), *sizes = mem_alloc(count, sizeof *sizes);
    for (size_t i = 0; i < coarse->fine->count; i++) {
        means[coarse->nodes[i]] += values[i];
        sizes[coarse->nodes[i]]++;
    }
    for (size_t node = 0; node < count; node++)
        means[node] /= sizes[node];
    free(sizes);
    return means;
}

void coarse_share_flags(const struct coarse *coarse, uint8_t flags)
{
    for (size_t i = 0; coarse->nodes && i < coarse->fine->count; i++)
        coarse->fine->texels[i].flags |= coarse->sheet->texels[coarse->nodes[i]].flags & flags;
}

static float along(vec2 point, int axis)
{
    return axis ? point.y : point.x;
}

/* A node's value and how it changes towards one of its four corners. */
struct quadrant {
    quad slopes[2], twist;
};

/* Where there is no neighbour, the slope on the other side goes on. */
static struct quadrant quadrant_of(const struct coarse *coarse, const quad *values, uint32_t node,
                                   const bool forth[2])
{
    struct link *const *links = coarse->sheet->links;
    struct quadrant quadrant = {0};
    uint32_t others[2];
    float per_step[2];
    for (int axis = 0; axis < 2; axis++) {
        struct link link = links[axis][node];
        others[axis] =
            (forth[axis] && link.forth != node) || link.back == node ? link.forth : link.back;
        float step =
            along(coarse->centers[others[axis]], axis) - along(coarse->centers[node], axis);
        /* A sliver of a square lies close to its neighbour, and their difference is mostly noise.
         */
        per_step[axis] = copysignf(1, step) / maxf(fabsf(step), (float)coarse->sheet->stride / 2);
        quadrant.slopes[axis] = (values[others[axis]] - values[node]) * per_step[axis];
    }
    struct link beside = links[1][others[0]];
    uint32_t across = per_step[1] > 0 ? beside.forth : beside.back;
    if (others[0] != node && others[1] != node && across != others[0])
        quadrant.twist = (values[across] - values[others[0]] - values[others[1]] + values[node]) *
                         (per_step[0] * per_step[1]);
    return quadrant;
}

void coarse_spread(const struct coarse *coarse, const quad *by_node, quad *by_texel)
{
    struct quadrant(*quadrants)[4] = mem_resize(NULL, coarse->sheet->count, sizeof *quadrants);
    for (uint32_t node = 0; node < coarse->sheet->count; node++)
        for (int i = 0; i < 4; i++)
            quadrants[node][i] = quadrant_of(coarse, by_node, node, (bool[]){i % 2, i / 2});
    for (size_t i = 0; i < coarse->fine->count; i++) {
        uint32_t node = coarse->nodes[i];
        vec2 off = v2_sub(place_of(&coarse->fine->texels[i]), coarse->centers[node]);
        const struct quadrant *quadrant = &quadrants[node][(off.x > 0) + 2 * (off.y > 0)];
        by_texel[i] = by_node[node] + quadrant->slopes[0] * off.x +
                      (quadrant->slopes[1] + quadrant->twist * off.x) * off.y;
    }
    free(quadrants);
}

float coarse_bend(const struct coarse *coarse, const vec3 *by_node, uint32_t node)
{
    float bend = 0;
    for (int axis = 0; axis < 2; axis++) {
        struct link link = coarse->sheet->links[axis][node];
        if (link.back == node || link.forth == node)
            continue;
        float from = along(coarse->centers[link.back], axis);
        float share = (along(coarse->centers[node], axis) - from) /
                      (along(coarse->centers[link.forth], axis) - from);
        vec3 line = v3_lerp(by_node[link.back], by_node[link.forth], share);
        bend = maxf(v3_mean(v3_abs(v3_sub(by_node[node], line))), bend);
    }
    return bend;
}

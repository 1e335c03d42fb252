#include "worker/bakes/lightmap/patch.h"

enum {
    LARGEST_TILE = 256,
    APRON = 6
};

struct outline {
    int low[2], high[2];
    float texels;
};

static struct outline outline_of(const struct atlas *atlas, const struct chart *chart)
{
    float size = (float)atlas->size, area = 0;
    struct box box = box_empty();
    for (uint32_t i = chart->first; i < chart->first + chart->count; i++) {
        const vec2 *uv = atlas->uvs[atlas->chart_triangles[i]].corners;
        for (int corner = 0; corner < 3; corner++)
            box = box_grow(box, (vec3){uv[corner].x * size, uv[corner].y * size, 0});
        area += fabsf(v2_cross(v2_sub(uv[1], uv[0]), v2_sub(uv[2], uv[0]))) * size * size / 2;
    }
    struct outline outline;
    for (int axis = 0; axis < 2; axis++) {
        outline.low[axis] = (int)clampf(ceilf(v3_axis(box.min, axis) - 0.5f - READ_REACH), 0, size);
        outline.high[axis] =
            (int)clampf(floorf(v3_axis(box.max, axis) + 0.5f + READ_REACH), 0, size);
    }
    float width = (float)(outline.high[0] - outline.low[0]);
    float height = (float)(outline.high[1] - outline.low[1]);
    outline.texels = minf(area + 2 * (width + height), width * height);
    return outline;
}

static void cut_side(struct patch *patch, const struct outline *outline, int axis, int tile,
                     int tiles)
{
    int low = outline->low[axis], length = outline->high[axis] - low;
    patch->fades_low[axis] = tile > 0;
    patch->fades_high[axis] = tile + 1 < tiles;
    patch->low[axis] = (uint16_t)(low + length * tile / tiles - APRON * patch->fades_low[axis]);
    patch->high[axis] =
        (uint16_t)(low + length * (tile + 1) / tiles + APRON * patch->fades_high[axis]);
}

patch_list patches_cut(const struct atlas *atlas)
{
    patch_list patches = {0};
    for (uint32_t chart = 0; chart < atlas->chart_count; chart++) {
        struct outline outline = outline_of(atlas, &atlas->charts[chart]);
        int across = (outline.high[0] - outline.low[0] + LARGEST_TILE - 1) / LARGEST_TILE;
        int down = (outline.high[1] - outline.low[1] + LARGEST_TILE - 1) / LARGEST_TILE;
        for (int tile = 0; tile < across * down; tile++) {
            struct patch patch = {
                .chart = chart, .texels = (uint32_t)ceilf(outline.texels / (float)(across * down))};
            cut_side(&patch, &outline, 0, tile % across, across);
            cut_side(&patch, &outline, 1, tile / across, down);
            ARRAY_PUSH(patches, patch);
        }
    }
    return patches;
}

static float fade(const struct patch *patch, int axis, int at)
{
    int inside = 2 * APRON;
    if (patch->fades_low[axis])
        inside = mini(inside, at - patch->low[axis]);
    if (patch->fades_high[axis])
        inside = mini(inside, patch->high[axis] - 1 - at);
    return (float)(inside + 1) / (2 * APRON + 1);
}

uint8_t patch_weight(const struct patch *patch, int x, int y)
{
    return (uint8_t)(fade(patch, 0, x) * fade(patch, 1, y) * 254.5f + 1);
}

#include "worker/bakes/lightmap/buried.h"

enum {
    FILL_DEPTH = 3,
    UNFILLED = UINT8_MAX
};

void buried_find(struct sheet *sheet, const struct sightings *sightings, const float *aimed_light)
{
    struct sightings *totals = mem_alloc(sheet->count, sizeof *totals);
    for (size_t i = 0; i < sheet->count; i++) {
        struct sightings *total = &totals[sheet->regions[i]];
        total->rays += sightings[i].rays;
        total->backs += sightings[i].backs;
        total->lit += aimed_light[i] > 0 ? sightings[i].rays : sightings[i].lit;
    }
    for (size_t i = 0; i < sheet->count; i++)
        if (sightings_mean_buried(&totals[sheet->regions[i]]))
            sheet->texels[i].flags |= TEXEL_BURIED;
    free(totals);
}

/* A texel inside a thin wall has neighbours on both sides. Taking the darker side never leaks. */
static bool fill_texel(const struct sheet *sheet, uint32_t texel, const uint8_t *depths, int depth,
                       vec3 *const *images, size_t image_count)
{
    uint32_t sources[9];
    size_t count = 0, kept = 0;
    float darkest = INFINITY;
    for (int i = 0; i < 9; i++) {
        uint32_t near = sheet_texel_at(sheet, sheet->texels[texel].x + i % 3 - 1,
                                       sheet->texels[texel].y + i / 3 - 1);
        if (near != NO_TEXEL && depths[near] < depth) {
            sources[count++] = near;
            darkest = minf(darkest, v3_mean(images[0][near]));
        }
    }
    for (size_t i = 0; i < count; i++)
        if (v3_mean(images[0][sources[i]]) <= 2 * darkest)
            sources[kept++] = sources[i];
    /* What is only covered may still show, so it is changed only if it would be a halo. */
    if (!kept ||
        (!(sheet->texels[texel].flags & TEXEL_BURIED) && v3_mean(images[0][texel]) > darkest / 4))
        return false;
    for (size_t image = 0; image < image_count; image++) {
        vec3 sum = {0};
        for (size_t i = 0; i < kept; i++)
            sum = v3_add(sum, images[image][sources[i]]);
        images[image][texel] = v3_scale(sum, 1 / (float)kept);
    }
    return true;
}

void buried_fill(const struct sheet *sheet, vec3 *const *images, size_t image_count)
{
    uint8_t *depths = mem_alloc(sheet->count, 1);
    bool growing = false;
    for (size_t i = 0; i < sheet->count; i++) {
        if (sheet->texels[i].flags & (TEXEL_BURIED | TEXEL_COVERED)) {
            depths[i] = UNFILLED;
            growing = true;
        }
    }
    for (int depth = 1; growing && depth <= FILL_DEPTH; depth++) {
        growing = false;
        for (uint32_t i = 0; i < sheet->count; i++) {
            if (depths[i] == UNFILLED && (depth == 1 || sheet->texels[i].flags & TEXEL_BURIED) &&
                fill_texel(sheet, i, depths, depth, images, image_count)) {
                depths[i] = (uint8_t)depth;
                growing = true;
            }
        }
    }
    free(depths);
}

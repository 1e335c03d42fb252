#include "worker/bakes/lightmap/buried.h"

#define HIDDEN (TEXEL_BURIED | TEXEL_COVERED)

/* A room's surface has at least this many first rays, and they go this many texels or farther. */
#define ROOM_RAYS 400
#define ROOM_TEXELS 5
/* Across a wall, light this many times the other side's is a leak that shows. */
#define LEAK_CONTRAST 20

void buried_find(struct sheet *sheet, const struct sightings *sightings, const float *aimed_light)
{
    struct sightings *totals = mem_alloc(sheet->count, sizeof *totals);
    for (size_t i = 0; i < sheet->count; i++) {
        struct sightings *total = &totals[sheet->regions[i]];
        if (sightings[i].close)
            sheet->texels[i].flags |= TEXEL_CROWDED;
        total->rays += sightings[i].rays;
        total->backs += sightings[i].backs;
        total->lit += aimed_light[i] > 0 ? sightings[i].rays : sightings[i].lit;
        total->nearness += sightings[i].nearness * sightings[i].width;
    }
    for (size_t i = 0; i < sheet->count; i++) {
        const struct sightings *total = &totals[sheet->regions[i]];
        if (sightings_mean_buried(total))
            sheet->texels[i].flags |= TEXEL_BURIED;
        else if (total->rays * (uint32_t)sheet->stride >= ROOM_RAYS &&
                 total->nearness * ROOM_TEXELS < (float)total->rays * (float)sheet->stride)
            sheet->texels[i].flags |= TEXEL_IN_ROOM;
    }
    free(totals);
}

/* One of the nine places at and around a texel. */
static uint32_t around(const struct sheet *sheet, uint32_t texel, int place)
{
    return sheet_texel_at(sheet, sheet->texels[texel].x + place % 3 - 1,
                          sheet->texels[texel].y + place / 3 - 1);
}

/* A texel inside a thin wall has neighbours on both sides. Taking the darker side never leaks. */
static void fill_texel(const struct sheet *sheet, uint32_t texel, vec3 *const *images,
                       size_t image_count)
{
    uint32_t sources[9];
    size_t count = 0, kept = 0;
    float darkest = INFINITY;
    for (int i = 0; i < 9; i++) {
        uint32_t near = around(sheet, texel, i);
        if (near != NO_TEXEL && !(sheet->texels[near].flags & HIDDEN)) {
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
        return;
    for (size_t image = 0; image < image_count; image++) {
        vec3 sum = {0};
        for (size_t i = 0; i < kept; i++)
            sum = v3_add(sum, images[image][sources[i]]);
        images[image][texel] = v3_scale(sum, 1 / (float)kept);
    }
}

/* A wall thinner than a texel buries none, so a read on its dark side takes in the lit side's
 * texel. Darkening that one leaves a line of shade along the wall, where there would be a glow. */
static void seal_thin_wall(const struct sheet *sheet, uint32_t texel, vec3 *const *images,
                           size_t image_count)
{
    const int wanted = TEXEL_NEAR_WALL | TEXEL_IN_ROOM;
    for (int i = 0; i < 9; i++) {
        uint32_t near = around(sheet, texel, i);
        if (near == NO_TEXEL || (sheet->texels[near].flags & (wanted | TEXEL_COVERED)) != wanted ||
            sheet->regions[near] == sheet->regions[texel] ||
            !(v3_mean(images[0][near]) * LEAK_CONTRAST < v3_mean(images[0][texel])))
            continue;
        for (size_t image = 0; image < image_count; image++)
            images[image][texel] = images[image][near];
    }
}

void buried_fill(const struct sheet *sheet, vec3 *const *images, size_t image_count)
{
    for (uint32_t i = 0; i < sheet->count; i++)
        if (sheet->texels[i].flags & HIDDEN)
            fill_texel(sheet, i, images, image_count);
    for (uint32_t i = 0; i < sheet->count; i++)
        if (sheet->texels[i].flags & TEXEL_NEAR_WALL)
            seal_thin_wall(sheet, i, images, image_count);
}

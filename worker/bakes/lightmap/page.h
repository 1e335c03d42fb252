/* One image of one page, put together from chunks of texels. */
#pragma once

#include "worker/bakes/lightmap/images.h"
#include "worker/base/half.h"
#include "worker/task/task.h"

/* A chunk's blob is a bundle of one struct texel_header, the runs, and the runs' texels. */
struct texel_header {
    float scale; /* a value is its half times this power of two */
};

struct texel_run {
    uint16_t x, y, count;
};

struct stored_texel {
    half rgb[3];
    uint8_t rank, weight; /* as in struct texel, and from patch_weight */
};

struct page {
    size_t size;
    float scale;
    half *planes[3]; /* red, green and blue, from the top row */
    uint8_t *ranks;  /* 0 where there is no texel */
};

/* The scale for values up to `largest`: 1, if halves hold them well as they are. */
float page_scale(float largest, float typical);

/* Black, with a scale of 1 and no texels. Release it with page_clear. */
struct page page_new(size_t size);

/* From the task's inputs of the stage "texels". Fails if one is damaged. Either way, release the
 * page with page_clear. */
bool page_compose(struct page *page, size_t size, const struct task *task, enum image image);
void page_clear(struct page *page);

/* Grows the charts into the empty texels around them, for mip maps and block compression. */
void page_fill_gutters(struct page *page, int rings);

static inline vec3 halves_to_vec3(const half rgb[3])
{
    return (vec3){half_to_float(rgb[0]), half_to_float(rgb[1]), half_to_float(rgb[2])};
}

/* In units of the page's scale. */
static inline vec3 page_get(const struct page *page, size_t at)
{
    return (vec3){half_to_float(page->planes[0][at]), half_to_float(page->planes[1][at]),
                  half_to_float(page->planes[2][at])};
}

static inline void page_set(struct page *page, size_t at, vec3 value)
{
    page->planes[0][at] = half_from_float(value.x);
    page->planes[1][at] = half_from_float(value.y);
    page->planes[2][at] = half_from_float(value.z);
}

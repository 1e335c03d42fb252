/* A lightmap page's mip levels, as BC3. Charts lend no light to each other for as long as their
 * gaps allow, and empty texels darken nothing. */
#pragma once

#include "worker/base/pool.h"
#include "worker/league/texture.h"

/* A level is made of the texels below it that have the highest of these. */
enum worth {
    WORTH_EMPTY,
    WORTH_GUTTER,
    WORTH_CHART
};

struct mips {
    int count;
    struct mip {
        size_t side;
        uint8_t *pixels; /* RGBA */
        uint8_t *worths;
    } levels[TEXTURE_MOST_LEVELS];
    struct buffer blocks[TEXTURE_MOST_LEVELS];
};

/* Takes the first level's arrays, and fills its texels that lie on no chart. */
struct mips mips_make(struct mip first, struct pool *pool);
void mips_free(struct mips *mips);

/* Fills `blocks`. Call it, from any threads, with each number below mips_strip_count. */
size_t mips_strip_count(const struct mips *mips);
void mips_compress_strip(const struct mips *mips, size_t strip);

#include "worker/league/mips.h"

#include "common/memory.h"

#include <stb/stb_dxt.h>
#include <string.h>

static size_t blocks_across(const struct mip *level)
{
    return (level->side + 3) / 4;
}

/* Given a level, which follows the one that it is made of. */
static void shrink_row(void *context, size_t y, int thread)
{
    (void)thread;
    const struct mip *to = context, *from = to - 1;
    size_t top = y * from->side / to->side, bottom = (y + 1) * from->side / to->side;
    for (size_t x = 0, left = 0, right; x < to->side; x++, left = right) {
        right = from->side % 2 ? (x + 1) * from->side / to->side : left + 2;
        uint32_t sums[4] = {0}, count = 0, worth = WORTH_EMPTY;
        for (size_t row = top; row < bottom; row++) {
            for (size_t at = row * from->side + left; at < row * from->side + right; at++) {
                if (from->worths[at] < worth)
                    continue;
                uint32_t keep = from->worths[at] == worth;
                worth = from->worths[at];
                count = count * keep + 1;
                for (size_t channel = 0; channel < 4; channel++)
                    sums[channel] = sums[channel] * keep + from->pixels[4 * at + channel];
            }
        }
        float share = 1 / (float)count;
        to->worths[y * to->side + x] = (uint8_t)worth;
        for (size_t channel = 0; channel < 4; channel++)
            to->pixels[4 * (y * to->side + x) + channel] =
                (uint8_t)((float)sums[channel] * share + 0.5f);
    }
}

/* Empty texels take the colour of the next level. */
static void fill_row(void *context, size_t y, int thread)
{
    (void)thread;
    const struct mip *to = context, *from = to + 1;
    const uint8_t *row = from->pixels + 4 * (y * from->side / to->side) * from->side;
    for (size_t x = 0, at = y * to->side; x < to->side; x++, at++)
        if (to->worths[at] == WORTH_EMPTY)
            memcpy(to->pixels + 4 * at, row + 4 * (x * from->side / to->side), 4);
}

/* A block has only two colours to blend. Where it holds part of a chart, its other texels copy the
 * nearest of that part, so that a neighbour's gutter cannot pull at them. */
static void isolate_block(const struct mip *level, size_t corner)
{
    unsigned charted = 0;
    for (size_t i = 0; i < 16; i++)
        charted |= (unsigned)(level->worths[corner + i / 4 * level->side + i % 4] == WORTH_CHART)
                   << i;
    for (int i = 0; charted && i < 16; i++) {
        if (charted >> i & 1)
            continue;
        int nearest = 0, least = INT32_MAX;
        for (unsigned left = charted; left && least > 1; left &= left - 1) {
            int k = __builtin_ctz(left), x = k % 4 - i % 4, y = k / 4 - i / 4;
            if (x * x + y * y < least) {
                least = x * x + y * y;
                nearest = k;
            }
        }
        memcpy(level->pixels + 4 * (corner + i / 4 * level->side + i % 4),
               level->pixels + 4 * (corner + nearest / 4 * level->side + nearest % 4), 4);
    }
}

static void isolate_strip(void *context, size_t strip, int thread)
{
    (void)thread;
    const struct mip *level = context;
    for (size_t x = 0; x + 4 <= level->side; x += 4)
        isolate_block(level, 4 * strip * level->side + x);
}

struct mips mips_make(struct mip first, struct pool *pool)
{
    struct mips mips = {.count = texture_level_count(first.side), .levels = {first}};
    for (int i = 1; i < mips.count; i++) {
        size_t side = texture_level_side(first.side, i);
        mips.levels[i] = (struct mip){side, mem_alloc(side * side, 4), mem_alloc(side * side, 1)};
        pool_for(pool, side, shrink_row, &mips.levels[i]);
    }
    for (int i = mips.count - 1; i-- > 0;)
        pool_for(pool, mips.levels[i].side, fill_row, &mips.levels[i]);
    pool_for(pool, first.side / 4, isolate_strip, &mips.levels[0]);
    for (int i = 0; i < mips.count; i++) {
        size_t size = blocks_across(&mips.levels[i]) * blocks_across(&mips.levels[i]) * BC3_BLOCK;
        mips.blocks[i] = (struct buffer){mem_alloc(size, 1), size};
    }
    return mips;
}

void mips_free(struct mips *mips)
{
    for (int i = 0; i < mips->count; i++) {
        free(mips->levels[i].pixels);
        free(mips->levels[i].worths);
        free(mips->blocks[i].data);
    }
}

size_t mips_strip_count(const struct mips *mips)
{
    size_t count = 0;
    for (int i = 0; i < mips->count; i++)
        count += blocks_across(&mips->levels[i]);
    return count;
}

void mips_compress_strip(const struct mips *mips, size_t strip)
{
    const struct mip *level = mips->levels;
    for (; strip >= blocks_across(level); level++)
        strip -= blocks_across(level);
    uint8_t *out =
        mips->blocks[level - mips->levels].data + strip * blocks_across(level) * BC3_BLOCK;
    size_t last = level->side - 1;
    for (size_t left = 0; left < level->side; left += 4, out += BC3_BLOCK) {
        uint8_t texels[16][4];
        for (size_t i = 0; i < 16; i++) {
            size_t x = left + i % 4, y = 4 * strip + i / 4;
            memcpy(texels[i],
                   level->pixels +
                       4 * ((y < last ? y : last) * level->side + (x < last ? x : last)),
                   4);
        }
        stb_compress_dxt_block(out, texels[0], 1, STB_DXT_NORMAL);
    }
}

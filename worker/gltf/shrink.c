#include "worker/gltf/shrink.h"

#include "common/memory.h"
#include "worker/formats/srgb.h"

#include <string.h>

/* Bounced light is blurry, but a cut-out's shadow is sharp. */
enum {
    COLOR_SIDE = 256,
    ALPHA_SIDE = 1024
};

void srgb_tables_init(struct srgb_tables *tables)
{
    int step = 0;
    for (int code = 0; code < 256; code++) {
        tables->linear[code] = srgb_to_linear(code / 255.0f);
        float boundary = srgb_to_linear((code + 0.5f) / 255) * SRGB_STEPS;
        for (; step <= SRGB_STEPS && step < boundary; step++)
            tables->encoded[step] = code;
    }
}

struct picture shrink_size(int width, int height, bool keep_alpha)
{
    int side = keep_alpha ? ALPHA_SIDE : COLOR_SIDE;
    /* Palettes, where each pixel is another colour, may be long strips. */
    if ((int64_t)width * height <= side * side)
        return (struct picture){NULL, width, height};
    return (struct picture){NULL, mini(width, side), mini(height, side)};
}

/* Colours are weighted by alpha, since what is unseen is often black. */
struct sum {
    float color[3], alpha;
};

/* The first of `large` rows or columns that goes into number `index` of `small`. */
static int span_start(int index, int large, int small)
{
    return (int64_t)index * large / small;
}

static void add_row(const struct srgb_tables *tables, const struct rgba8 *row, const int *starts,
                    const float weights[256], struct sum *sums, int count)
{
    for (int i = 0; i < count; i++) {
        struct sum sum = {0};
        for (int x = starts[i]; x < starts[i + 1]; x++) {
            float weight = weights[row[x].a];
            sum.color[0] += weight * tables->linear[row[x].r];
            sum.color[1] += weight * tables->linear[row[x].g];
            sum.color[2] += weight * tables->linear[row[x].b];
            sum.alpha += weight;
        }
        for (int channel = 0; channel < 3; channel++)
            sums[i].color[channel] += sum.color[channel];
        sums[i].alpha += sum.alpha;
    }
}

void shrink(const struct srgb_tables *tables, struct picture large, enum alpha_mode mode,
            int cutoff, struct picture small)
{
    if (small.width == large.width && small.height == large.height) {
        size_t count = (size_t)small.width * small.height;
        memcpy(small.pixels, large.pixels, count * sizeof *small.pixels);
        for (size_t i = 0; mode == ALPHA_OPAQUE && i < count; i++)
            small.pixels[i].a = 255;
        return;
    }
    /* Never quite zero, so that wholly unseen parts keep a colour for filtering to blend with. */
    float weights[256];
    for (int alpha = 0; alpha < 256; alpha++)
        weights[alpha] = maxf(
            mode == ALPHA_BLEND ? alpha / 255.0f : mode == ALPHA_OPAQUE || alpha >= cutoff, 1e-9f);
    int *starts = mem_alloc(small.width + 1, sizeof *starts);
    for (int x = 0; x <= small.width; x++)
        starts[x] = span_start(x, large.width, small.width);
    struct sum *sums = mem_alloc(small.width, sizeof *sums);

    float owed = 0; /* coverage that rounding has lost so far */
    for (int y = 0; y < small.height; y++) {
        int top = span_start(y, large.height, small.height);
        int bottom = span_start(y + 1, large.height, small.height);
        memset(sums, 0, small.width * sizeof *sums);
        for (int row = top; row < bottom; row++)
            add_row(tables, large.pixels + (size_t)row * large.width, starts, weights, sums,
                    small.width);
        for (int x = 0; x < small.width; x++) {
            struct sum sum = sums[x];
            float alpha = sum.alpha / ((bottom - top) * (starts[x + 1] - starts[x]));
            if (mode == ALPHA_MASK) {
                owed += alpha;
                alpha = owed >= 0.5f;
                owed -= alpha;
            }
            small.pixels[(size_t)y * small.width + x] = srgb_tables_encode(
                tables, (float[]){sum.color[0] / sum.alpha, sum.color[1] / sum.alpha,
                                  sum.color[2] / sum.alpha, alpha});
        }
    }
    free(sums);
    free(starts);
}

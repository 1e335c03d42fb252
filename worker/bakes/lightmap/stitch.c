#include "worker/bakes/lightmap/stitch.h"

enum {
    ROUNDS = 4
};

/* Texels on the chart hold what was measured there. Those beside it take most of a correction. */
#define CENTERED_MOBILITY 0.2f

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
void stitches_close(struct page *page, const stitch_list *stitches)
{
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < stitches->count; i++)
            close_stitch(page, &stitches->items[round % 2 ? stitches->count - 1 - i : i]);
}

#include "worker/bakes/lightmap/stitch.h"

enum {
    ROUNDS = 4,
    RUN = 96,
    MOST_REPEATS = 12
};

/* Texels on the chart hold what was measured there. Those beside it take most of a correction. */
#define CENTERED_MOBILITY 0.2f

/* As a contrast, which is half the gap over the mean. */
#define TIGHT 0.002f

/* A read that lies nearly all on pinned texels would have to move its others too far. */
#define LEAST_GIVE 0.02f

struct read {
    size_t at[4];
    float weights[4], mobilities[4];
    vec3 texels[4], value;
    float give; /* how far the value moves for a unit of pull */
};

struct tap tap_at(size_t size, vec2 point)
{
    float last = (float)size - 1;
    float x = clampf(point.x - 0.5f, 0, last), y = clampf(point.y - 0.5f, 0, last);
    int left = mini((int)x, (int)size - 2), top = mini((int)y, (int)size - 2);
    uint32_t first = (uint32_t)((size_t)top * size + (size_t)left);
    return (struct tap){{first, first + (uint32_t)size}, {x - (float)left, y - (float)top}};
}

static void read_at(const struct page *page, const bool *pinned, struct tap tap, struct read *read)
{
    float x = tap.weights.x, y = tap.weights.y;
    read->value = v3_splat(0);
    read->give = 0;
    for (int i = 0; i < 4; i++) {
        size_t at = read->at[i] = (size_t)tap.rows[i / 2] + (size_t)(i % 2);
        float weight = read->weights[i] = (i % 2 ? x : 1 - x) * (i / 2 ? y : 1 - y);
        read->texels[i] = page_get(page, at);
        read->value = v3_madd(read->value, read->texels[i], weight);
        /* Moving in proportion to brightness leaves a black texel black. */
        read->mobilities[i] =
            v3_mean(read->texels[i]) * (page->ranks[at] == UINT8_MAX ? CENTERED_MOBILITY : 1);
        if (pinned && pinned[at])
            read->mobilities[i] = 0;
        read->give += weight * weight * read->mobilities[i];
    }
}

/* Returns the contrast that it worked on, or 0. */
static float close_stitch(struct page *page, const bool *pinned, const struct stitch *stitch)
{
    struct read reads[2];
    for (int side = 0; side < 2; side++)
        read_at(page, pinned, stitch->sides[side], &reads[side]);
    vec3 gap = v3_sub(reads[1].value, reads[0].value);
    float level = v3_mean(v3_add(reads[0].value, reads[1].value));
    float contrast = v3_mean(v3_abs(gap)) / level;
    /* Sides that differ widely are lit differently for a reason, such as a wall on the seam. */
    float strength = clampf(2 - contrast * 8, 0, 1);
    float give = reads[0].give + reads[1].give;
    if (!(contrast > 0.001f && strength > 0 && give > LEAST_GIVE * level))
        return 0;
    vec3 pull = v3_scale(gap, 0.8f * strength / give);
    for (int side = 0; side < 2; side++) {
        const struct read *read = &reads[side];
        for (int i = 0; i < 4; i++)
            page_set(page, read->at[i],
                     v3_madd(read->texels[i], pull,
                             (side ? -1.0f : 1.0f) * read->weights[i] * read->mobilities[i]));
    }
    return contrast;
}

/* Kaczmarz's method: each stitch in turn makes the least change that would close it. Returns the
 * largest contrast that the last round met. */
static float close_run(struct page *page, const struct stitch *stitches, size_t count,
                       const bool *pinned)
{
    float widest = 0;
    for (int round = 0; round < ROUNDS; round++) {
        widest = 0;
        for (size_t i = 0; i < count; i++)
            widest =
                maxf(close_stitch(page, pinned, &stitches[round % 2 ? count - 1 - i : i]), widest);
    }
    return widest;
}

void stitches_close(struct page *page, const struct stitch *stitches, size_t count,
                    const bool *pinned)
{
    close_run(page, stitches, count, pinned);
}

void stitches_close_tightly(struct page *page, const struct stitch *stitches, size_t count)
{
    /* Runs overlap, so that none opens the end of the last. */
    for (size_t first = 0; first < count; first += RUN * 3 / 4) {
        size_t length = count - first < RUN ? count - first : RUN;
        for (int repeat = 0; repeat < MOST_REPEATS; repeat++)
            if (close_run(page, stitches + first, length, NULL) < TIGHT)
                break;
    }
    close_run(page, stitches, count, NULL);
}

#include "worker/gi2d/levels.h"

#include "worker/bakes/lightmap/page.h"
#include "worker/gi2d/light/canvas.h"

#define SIDE 96
/* The automatic exposure takes this percentile of the lit floor to this much of white, which
 * leaves room for the bounces. */
#define PERCENTILE 0.97
#define WHITE_SHARE 0.6f
/* That of bevy-magic-light-2d. */
#define BEVY_GAIN 12.92f
/* Lights overlap and bounce, so the image can be brighter than any one of them. */
#define HEADROOM 4

static float brightest_emission(const struct plane *plane)
{
    float brightest = plane->heading->masks[MASK_EMISSION].intensity;
    for (size_t i = 0; i < plane->shape_count; i++)
        brightest = maxf(brightest, v3_largest(plane->shapes[i].emission));
    return brightest;
}

static float brightest_light(const struct plane *plane)
{
    float brightest = maxf(brightest_emission(plane), v3_largest(plane->heading->sky));
    for (size_t i = 0; i < plane->source_count; i++) {
        const struct source *source = &plane->sources[i];
        float peak = source->kind == SOURCE_LAMP
                         ? clampf(source->falloff[0] / source->falloff[1], 0, FALLOFF_MOST)
                         : 1;
        brightest = maxf(brightest, v3_largest(source->power) * peak);
    }
    return brightest;
}

static float bright_floor(const struct plane *plane, struct pool *pool)
{
    vec2 step = v2_scale(raster_extent(&plane->heading->pixels), 1.0f / SIDE);
    vec3 *light = canvas_sample(plane, raster_centered(SIDE, SIDE, step), pool);
    float *levels = mem_alloc(SIDE * SIDE, sizeof *levels);
    size_t lit = 0;
    for (size_t i = 0; i < SIDE * SIDE; i++) {
        levels[lit] = v3_largest(light[i]);
        lit += levels[lit] > 0;
    }
    qsort(levels, lit, sizeof *levels, floats_ascending);
    /* With nothing else lit, guess at the floor beside what only the gather rays will find. */
    float bright = lit ? levels[(size_t)(PERCENTILE * (double)lit)] : brightest_emission(plane) / 2;
    free(levels);
    free(light);
    return bright;
}

struct levels levels_measure(const struct plane *planes, size_t count,
                             const struct settings *settings, struct pool *pool)
{
    float bright = 0, brightest = 0, weight = settings->gi2d.direct_weight;
    for (size_t i = 0; i < count; i++) {
        bright = maxf(bright, bright_floor(&planes[i], pool));
        brightest = maxf(brightest, brightest_light(&planes[i]));
    }
    bright = bright > 0 ? bright * (weight > 0 ? weight : 1) : WHITE_SHARE;
    brightest *= HEADROOM * maxf(weight, settings->gi2d.indirect_weight);
    /* In quarter stops, so that rounding in the pixels' coordinates does not reach it. */
    float automatic = exp2f(roundf(4 * log2f(clampf(WHITE_SHARE / bright, 1e-9f, 1e9f))) / 4);
    return (struct levels){.exposure = !isnan(settings->exposure)        ? settings->exposure
                                       : settings->target == TARGET_BEVY ? BEVY_GAIN
                                                                         : automatic,
                           .scale = page_scale(brightest, bright)};
}

/* Bakes a 2D scene in this process, and reads its images. JSON is written with ' for ". */
#pragma once

#include "tests/bake/run.h"
#include "tests/support/suite.h"
#include "worker/base/vec.h"

struct flat {
    struct run run;
    json_t *manifest; /* NULL if the job failed */
    int width, height;
    float *pixels; /* RGBA, of the image that was last opened: at first, gi2d.exr */
};

/* For the caller to free. */
char *flat_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* `settings` are the keys of an object. The job may fail. */
struct flat flat_run(const struct run_options *options, const char *settings);

/* The same for the keys of a scene, with up to one more file. */
struct flat flat_try(const char *settings, const char *scene, const char *name, struct bytes file);

/* The job must succeed. */
struct flat flat_bake(const char *settings, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void flat_free(struct flat *flat);

/* A PNG's values are its bytes. */
void flat_open(struct flat *flat, const char *name);

vec3 flat_pixel(const struct flat *flat, int column, int row);

/* The scene's point at a pixel's centre, and the pixel that holds a point. The view is not turned.
 */
vec2 flat_center(const struct flat *flat, int column, int row);
vec3 flat_at(const struct flat *flat, float x, float y);

/* The mean of |a - b| / (b + a tenth of b's mean). */
double flat_error(const struct flat *a, const struct flat *b);

bool flat_warns(const struct flat *flat, const char *text);

/* To within a share of `want`, so 0 must be exact. */
#define assert_near(got, want, share) \
    ck_assert_double_le(fabs((double)(got) - (want)), (share)*fabs((double)(want)))

/* Pixel centres at whole coordinates, from -64 to 64. */
#define SMALL "'bounds': [-64.5, -64.5, 64.5, 64.5]"
/* A falloff of 1 at any distance. */
#define EVEN "'falloff': [1, 1, 0]"

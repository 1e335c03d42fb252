/* Bakes a level, and reads the result as a game would: through scene.glb, the manifest and the
 * images. */
#pragma once

#include "tests/bake/level.h"
#include "tests/bake/run.h"
#include "tests/support/suite.h"
#include "worker/gltf/import.h"
#include "worker/scene/scene.h"

struct picture {
    char name[64];
    int size;
    float *pixels; /* RGB; a PNG's are its bytes */
};

struct baked {
    struct run run;
    json_t *manifest;
    struct imported imported;
    struct geometry geometry; /* of scene.glb */
    ARRAY(struct picture) pictures;
};

/* Frees the level. `format` gives the settings' keys. */
struct baked *bake(struct level *level, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same with one more upload, such as "lights/lights.json", and settings that it takes. The job
 * may fail. */
struct baked *bake_with(struct level *level, const char *name, struct bytes file, json_t *settings);

/* The same with any uploads, a scene among them. */
struct baked *bake_files(const struct task_input *uploads, size_t count, json_t *settings);
void baked_free(struct baked *baked);

/* Tests that loop over 0 and 1 run with the filter off, then on. */
static inline const char *denoise(int on)
{
    return on ? "'lightmap.denoise': 'filter'" : "'lightmap.denoise': 'none'";
}

const struct picture *baked_picture(struct baked *baked, const char *name);
bool baked_warns(const struct baked *baked, const char *text);

/* The manifest's entry for a node. */
const json_t *baked_node(const struct baked *baked, const char *name);

/* A bilinear read of an image such as "lightmap_%d.exr", at a point of a triangle. */
vec3 read_triangle(struct baked *baked, const char *image, uint32_t triangle, vec2 at);

/* The same at a point of the world, on the nearest surface that faces about that way. */
vec3 read_image(struct baked *baked, const char *image, vec3 point, vec3 normal);

/* Irradiance from the lightmap. */
float read_light(struct baked *baked, vec3 point, vec3 normal);
float read_floor(struct baked *baked, float x, float z);

/* The brightest read of the lightmap, over a lattice of points on each triangle of a node, edges
 * and corners included. */
float read_brightest(struct baked *baked, const char *node);

#define assert_within(got, wanted, share)                                                     \
    do {                                                                                      \
        double got_ = (got), wanted_ = (wanted);                                              \
        if (!(fabs(got_ - wanted_) <= fabs(wanted_) * (share)))                               \
            ck_abort_msg("%s is %g, not %g within %g", #got, got_, wanted_, (double)(share)); \
    } while (0)

#define assert_near(got, wanted) assert_within(got, wanted, 0.02)

#define assert_below(got, limit)                                            \
    do {                                                                    \
        double got_ = (got);                                                \
        if (!(got_ <= (limit)))                                             \
            ck_abort_msg("%s is %g, over %g", #got, got_, (double)(limit)); \
    } while (0)

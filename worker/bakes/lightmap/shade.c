#include "worker/bakes/lightmap/shade.h"

#include "worker/bakes/lightmap/buried.h"
#include "worker/bakes/lightmap/neural.h"
#include "worker/bakes/lightmap/refine.h"
#include "worker/bakes/lightmap/sharp.h"

struct shading {
    struct sheet *sheet;
    struct coarse coarse;
    vec3 **images;
    enum response response;
    float *brightness; /* of the parts that are known so far */
};

/* Adds one part of the light. Its values are `stride` apart. */
static void add_part(struct shading *shading, enum image side, const vec3 *light,
                     const vec3 *directions, size_t stride)
{
    vec3 **images = shading->images;
    for (size_t i = 0; i < shading->sheet->count; i++) {
        vec3 value = v3_max(light[i * stride], v3_splat(0));
        images[IMAGE_LIGHT][i] = v3_add(images[IMAGE_LIGHT][i], value);
        shading->brightness[i] = v3_mean(images[IMAGE_LIGHT][i]);
        if (images[side])
            images[side][i] = v3_add(images[side][i], value);
        if (shading->response == RESPONSE_DIRECTED)
            images[IMAGE_DIRECTION][i] = v3_add(images[IMAGE_DIRECTION][i], directions[i * stride]);
    }
}

static void add_sharp(struct shading *shading)
{
    size_t values = response_values(shading->response);
    vec3 *light = mem_alloc(shading->sheet->count * values + 1, sizeof *light);
    sharp_light(shading->sheet, (struct tally){shading->response, light});
    add_part(shading, IMAGE_DIRECT, light, light + 1, values);
    free(light);
}

static void finish(const struct shading *shading, struct layer *layer, const float *other_light)
{
    /* A soft shadow may have a sharp edge anywhere, so aimed light is sampled at every texel. */
    if (layer->kind == LAYER_AIMED)
        layer_finish(layer, other_light);
    else
        refine_finish(&shading->coarse, layer, other_light);
    if (shading->sheet->setup->oidn)
        neural_denoise(shading->sheet, layer->results[0]);
}

/* Closes the layer. */
static void add_layer(struct shading *shading, struct layer *layer, enum image side)
{
    finish(shading, layer, shading->brightness);
    add_part(shading, side, layer->results[0], layer->results[1], 1);
    layer_close(layer);
}

/* Opens the layer whose first rays tell what is buried. */
static void open_scouting(const struct shading *shading, struct layer *layer, enum layer_kind kind)
{
    const struct coarse *coarse = &shading->coarse;
    layer_open(layer, coarse->sheet, kind, shading->response);
    float *aimed = coarse_means(coarse, shading->brightness);
    buried_find(coarse->sheet, layer->sightings, aimed);
    coarse_share_flags(coarse, TEXEL_BURIED | TEXEL_IN_ROOM);
    free(aimed);
}

static void add_light(struct shading *shading)
{
    const struct world *world = shading->sheet->setup->plan.world;
    bool split = shading->images[IMAGE_DIRECT];
    struct layer layer, direct;
    add_sharp(shading);
    if (direct_has_sampled(world, &world->lamps[LAMPS_SHOWN])) {
        layer_open(&direct, shading->sheet, LAYER_AIMED, shading->response);
        add_layer(shading, &direct, IMAGE_DIRECT);
    }
    open_scouting(shading, &layer, LAYER_GATHERED);
    if (split) {
        layer_close(&layer);
        layer_open(&direct, shading->coarse.sheet, LAYER_GATHERED_DIRECT, shading->response);
        add_layer(shading, &direct, IMAGE_DIRECT);
        layer_open(&layer, shading->coarse.sheet, LAYER_BOUNCED, shading->response);
    }
    add_layer(shading, &layer, IMAGE_INDIRECT);
}

static void add_openness(const struct shading *shading)
{
    size_t count = shading->sheet->count;
    float *zeros = mem_alloc(count, sizeof *zeros);
    struct layer layer;
    layer_open(&layer, shading->coarse.sheet, LAYER_OPENNESS, RESPONSE_SURFACE);
    finish(shading, &layer, zeros);
    for (size_t i = 0; i < count; i++)
        shading->images[IMAGE_AO][i] = v3_splat(clampf(v3_mean(layer.results[0][i]), 0, 1));
    layer_close(&layer);
    free(zeros);
}

/* The mean direction of the light, from -1..1 to 0..1. It is shorter the more the light spreads. */
static void encode_directions(const struct shading *shading)
{
    vec3 *directions = shading->images[IMAGE_DIRECTION];
    for (size_t i = 0; i < shading->sheet->count; i++) {
        float length = maxf(shading->brightness[i], v3_length(directions[i]));
        directions[i] = v3_madd(v3_splat(0.5f), directions[i], length > 0 ? 0.5f / length : 0);
    }
}

void sheet_shade(struct sheet *sheet, vec3 *images[IMAGE_COUNT])
{
    vec3 *wanted[IMAGE_COUNT];
    size_t wanted_count = 0;
    for (enum image image = 0; image < IMAGE_COUNT; image++) {
        images[image] = NULL;
        if (image_is_wanted(image, sheet->setup->settings))
            wanted[wanted_count++] = images[image] = mem_alloc(sheet->count, sizeof(vec3));
    }
    sheet_link(sheet);
    struct shading shading = {.sheet = sheet,
                              .images = images,
                              .response =
                                  images[IMAGE_DIRECTION] ? RESPONSE_DIRECTED : RESPONSE_SURFACE,
                              .brightness = mem_alloc(sheet->count, sizeof(float))};
    coarse_open(&shading.coarse, sheet);
    if (images[IMAGE_LIGHT]) {
        add_light(&shading);
    } else {
        /* With no light to go by, back faces alone tell what is buried. */
        struct layer layer;
        open_scouting(&shading, &layer, LAYER_BOUNCED);
        layer_close(&layer);
    }
    if (images[IMAGE_DIRECTION])
        encode_directions(&shading);
    mask_shade(sheet, images);
    if (images[IMAGE_AO])
        add_openness(&shading);
    coarse_close(&shading.coarse);
    free(shading.brightness);
    buried_fill(sheet, wanted, wanted_count);
}

#include "worker/bakes/lightmap/shade.h"

#include "worker/bakes/lightmap/buried.h"
#include "worker/bakes/lightmap/layer.h"
#include "worker/bakes/lightmap/sharp.h"

struct shading {
    struct sheet *sheet;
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

/* Closes the layer. */
static void add_layer(struct shading *shading, struct layer *layer, enum image side)
{
    layer_finish(layer, shading->brightness);
    add_part(shading, side, layer->results[0], layer->results[1], 1);
    layer_close(layer);
}

static void add_light(struct shading *shading)
{
    struct sheet *sheet = shading->sheet;
    const struct world *world = sheet->setup->plan.world;
    bool split = shading->images[IMAGE_DIRECT];
    struct layer layer;
    add_sharp(shading);
    if (direct_has_sampled(world, &world->lamps[LAMPS_SHOWN])) {
        layer_open(&layer, sheet, LAYER_AIMED, shading->response);
        add_layer(shading, &layer, IMAGE_DIRECT);
    }
    if (split) {
        layer_open(&layer, sheet, LAYER_GATHERED_DIRECT, shading->response);
        add_layer(shading, &layer, IMAGE_DIRECT);
    }
    layer_open(&layer, sheet, split ? LAYER_BOUNCED : LAYER_GATHERED, shading->response);
    buried_find(sheet, layer.sightings, shading->brightness);
    add_layer(shading, &layer, IMAGE_INDIRECT);
}

/* With no light to go by, back faces alone tell what is buried. */
static void find_buried_in_the_dark(struct sheet *sheet)
{
    float *zeros = mem_alloc(sheet->count, sizeof *zeros);
    struct layer layer;
    layer_open(&layer, sheet, LAYER_BOUNCED, RESPONSE_SURFACE);
    buried_find(sheet, layer.sightings, zeros);
    layer_close(&layer);
    free(zeros);
}

static void add_openness(struct sheet *sheet, vec3 **images)
{
    float *zeros = mem_alloc(sheet->count, sizeof *zeros);
    struct layer layer;
    layer_open(&layer, sheet, LAYER_OPENNESS, RESPONSE_SURFACE);
    layer_finish(&layer, zeros);
    for (size_t i = 0; i < sheet->count; i++)
        images[IMAGE_AO][i] = v3_splat(clampf(v3_mean(layer.results[0][i]), 0, 1));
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
    if (images[IMAGE_LIGHT]) {
        struct shading shading = {sheet, images,
                                  images[IMAGE_DIRECTION] ? RESPONSE_DIRECTED : RESPONSE_SURFACE,
                                  mem_alloc(sheet->count, sizeof(float))};
        add_light(&shading);
        if (images[IMAGE_DIRECTION])
            encode_directions(&shading);
        free(shading.brightness);
    } else {
        find_buried_in_the_dark(sheet);
    }
    mask_shade(sheet, images);
    if (images[IMAGE_AO])
        add_openness(sheet, images);
    buried_fill(sheet, wanted, wanted_count);
}

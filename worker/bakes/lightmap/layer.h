/* One kind of randomly sampled light on a sheet. It gets a few rays everywhere, then more where the
 * filter leaves an error that is worth them. */
#pragma once

#include "worker/bakes/lightmap/sheet.h"

enum layer_kind {
    LAYER_GATHERED,        /* all that gather rays find */
    LAYER_GATHERED_DIRECT, /* of that, the sky and emitters seen directly */
    LAYER_BOUNCED,         /* and the rest */
    LAYER_AIMED,           /* soft lamps, emitters and the bright parts of a sky */
    LAYER_OPENNESS,        /* ambient occlusion */
};

struct layer {
    const struct sheet *sheet;
    enum layer_kind kind;
    enum response response;
    uint32_t round;
    uint32_t *done, *wanted; /* rays a texel, by block */
    /* By texel: the neighbour whose samples stand in for its own, or itself. */
    uint32_t *lenders;
    struct estimates *estimates[2]; /* for each of the response's values */
    struct sightings *sightings;    /* of the first rays, if they are gathered */
    vec3 *priors[2]; /* on a sheet that corrects: the caller fills them before layer_finish */
    vec3 *results[2];
};

/* Casts the first rays. */
void layer_open(struct layer *layer, const struct sheet *sheet, enum layer_kind kind,
                enum response response);

/* Casts the rest, except from buried texels, and fills `results`. `other_light` is each texel's
 * brightness without this layer, which hides its noise. */
void layer_finish(struct layer *layer, const float *other_light);

/* Light below this hides no error. */
float layer_darkness(const struct layer *layer);

void layer_close(struct layer *layer);

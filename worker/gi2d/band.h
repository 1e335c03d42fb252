/* Whole rows of a layer's images. */
#pragma once

#include "worker/gi2d/light/probes.h"
#include "worker/gi2d/light/walls.h"

enum flat_image {
    FLAT_EXR,      /* halves: a red, a green and a blue plane */
    FLAT_PNG,      /* RGB bytes */
    FLAT_PREVIEW,  /* RGB bytes */
    FLAT_DISTANCE, /* floats */
    FLAT_IMAGES
};

static inline size_t flat_pixel_size(enum flat_image image)
{
    return image == FLAT_EXR ? 6 : image == FLAT_DISTANCE ? 4 : 3;
}

static inline bool flat_image_is_wanted(const struct settings *settings, enum flat_image image)
{
    return image == FLAT_PREVIEW    ? settings->gi2d.preview
           : image == FLAT_DISTANCE ? settings->gi2d.distance
                                    : true;
}

struct band {
    const struct walls *walls;
    const struct probe_rows *probes; /* NULL if the layer needs none */
    const struct settings *settings;
    int first_row, rows;
    float exposure, scale; /* a half stands for its value times `scale` */
};

/* Makes the images that are wanted. The others stay empty. */
void band_bake(const struct band *band, struct pool *pool, struct buffer images[FLAT_IMAGES]);

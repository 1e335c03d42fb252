/* The images that a page can have. */
#pragma once

#include "common/settings.h"

enum image {
    IMAGE_LIGHT,
    IMAGE_DIRECT,
    IMAGE_INDIRECT,
    IMAGE_DIRECTION,
    IMAGE_AO,
    IMAGE_COUNT
};

/* The name of its blobs, and the start of its files' names. */
static inline const char *image_name(enum image image)
{
    static const char *const names[] = {"lightmap", "direct", "indirect", "direction", "ao"};
    return names[image];
}

/* Whether it holds light, rather than numbers from 0 to 1. */
static inline bool image_is_light(enum image image)
{
    return image <= IMAGE_INDIRECT;
}

static inline bool image_is_wanted(enum image image, const struct settings *settings)
{
    if (image == IMAGE_AO)
        return settings->outputs & OUTPUT_AO;
    return settings->outputs & OUTPUT_LIGHTMAP &&
           (image == IMAGE_LIGHT ||
            (image == IMAGE_DIRECTION ? settings->lightmap.direction : settings->lightmap.split));
}

/* The images that a page can have. */
#pragma once

#include "common/settings.h"

enum image {
    IMAGE_LIGHT,
    IMAGE_DIRECT,
    IMAGE_INDIRECT,
    IMAGE_DIRECTION,
    IMAGE_AO,
    /* Visibility: of the shadow mask's first three lights, of its fourth, and of the sun. */
    IMAGE_MASK,
    IMAGE_MASK_ALPHA,
    IMAGE_SUN,
    IMAGE_COUNT
};

/* The name of its blobs, and the start of its files' names. */
static inline const char *image_name(enum image image)
{
    static const char *const names[] = {"lightmap", "direct",     "indirect",         "direction",
                                        "ao",       "shadowmask", "shadowmask-alpha", "sun"};
    return names[image];
}

/* Whether it holds light, rather than numbers from 0 to 1. */
static inline bool image_is_light(enum image image)
{
    return image <= IMAGE_INDIRECT;
}

static inline bool image_is_visibility(enum image image)
{
    return image >= IMAGE_MASK;
}

static inline bool image_is_wanted(enum image image, const struct settings *settings)
{
    if (image_is_visibility(image))
        return image == IMAGE_SUN ? settings->sun_visibility
                                  : settings->outputs & OUTPUT_SHADOWMASK;
    if (image == IMAGE_AO)
        return settings->outputs & OUTPUT_AO;
    return settings->outputs & OUTPUT_LIGHTMAP &&
           (image == IMAGE_LIGHT ||
            (image == IMAGE_DIRECTION ? settings->lightmap.direction : settings->lightmap.split));
}

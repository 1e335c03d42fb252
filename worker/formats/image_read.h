/* Decoding uploaded images. Rows run from the top. Safe to call from several threads. */
#pragma once

#include "common/error.h"
#include "worker/base/bytes.h"

/* Larger images are refused before they are decoded. */
#define IMAGE_MAX_PIXELS (16384 * 16384)
#define IMAGE_MAX_LINEAR_PIXELS (16384 * 8192)

/* The size of an image that image_read_rgba8 takes, from its header alone. */
bool image_read_size(struct bytes file, const char *name, int *width, int *height,
                     struct error *error);

/* PNG, JPEG, WebP, TGA or BMP as 8-bit RGBA, for the caller to free. `name` is for messages. */
uint8_t *image_read_rgba8(struct bytes file, const char *name, int *width, int *height,
                          struct error *error);

/* EXR or Radiance HDR as RGB floats, or one of the above decoded from sRGB. Values are finite and
 * not negative. */
float *image_read_linear(struct bytes file, const char *name, int *width, int *height,
                         struct error *error);

/* value = white * (code / the highest code)^gamma */
struct image_curve {
    float gamma, white;
};

/* The same with a curve in place of sRGB's, unless it is NULL. */
float *image_read_curved(struct bytes file, const char *name, const struct image_curve *curve,
                         int *width, int *height, struct error *error);

/* Decoding uploaded images. Rows run from the top. Safe to call from several threads. */
#pragma once

#include "common/error.h"
#include "worker/base/bytes.h"

/* PNG, JPEG, WebP, TGA or BMP as 8-bit RGBA, for the caller to free. `name` is for messages. */
uint8_t *image_read_rgba8(struct bytes file, const char *name, int *width, int *height,
                          struct error *error);

/* EXR or Radiance HDR as RGB floats, or one of the above decoded from sRGB. Values are finite and
 * not negative. */
float *image_read_linear(struct bytes file, const char *name, int *width, int *height,
                         struct error *error);

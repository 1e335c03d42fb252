/* The readers of floating-point images behind image_read.c. They give RGB floats for the caller
 * to free, and their errors do not name the file. */
#pragma once

#include "common/error.h"
#include "worker/base/bytes.h"

/* The display window, through OpenEXR: tinyexr, which writes ours, cannot read DWAA or DWAB. */
float *image_read_exr(struct bytes file, int *width, int *height, struct error *error);

/* Radiance HDR. stb_image never returns from one that is cut short. */
float *image_read_hdr(struct bytes file, int *width, int *height, struct error *error);

/* Fails unless both sides are positive and the image is within `max_pixels`. */
static inline bool image_check_size(int64_t width, int64_t height, int64_t max_pixels,
                                    struct error *error)
{
    if (width < 1 || height < 1)
        return error_set(error, ERROR_BAD_INPUT, "the image has no pixels");
    return width <= max_pixels / height ||
           error_set(error, ERROR_TOO_LARGE, "%lld x %lld pixels is past the limit of %lld in all",
                     (long long)width, (long long)height, (long long)max_pixels);
}

/* Apart from the other formats, so that the command can link it alone. */
#include "worker/formats/image_write.h"

#include <spng.h>
#include <zlib.h>

static struct buffer write_png(const void *pixels, int channels, uint8_t bytes, size_t width,
                               size_t height)
{
    struct spng_ihdr header = {.width = (uint32_t)width,
                               .height = (uint32_t)height,
                               .bit_depth = 8 * bytes,
                               .color_type = channels == 1   ? SPNG_COLOR_TYPE_GRAYSCALE
                                             : channels == 3 ? SPNG_COLOR_TYPE_TRUECOLOR
                                                             : SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    struct buffer file = {0};
    spng_ctx *png = spng_ctx_new(SPNG_CTX_ENCODER);
    /* Trying filters and searching for matches would take longer than a small bake. */
    int failed = !png || spng_set_option(png, SPNG_ENCODE_TO_BUFFER, 1) ||
                 spng_set_option(png, SPNG_FILTER_CHOICE, SPNG_FILTER_CHOICE_UP) ||
                 spng_set_option(png, SPNG_IMG_COMPRESSION_LEVEL, 1) ||
                 spng_set_option(png, SPNG_IMG_COMPRESSION_STRATEGY, Z_RLE) ||
                 spng_set_ihdr(png, &header) ||
                 spng_encode_image(png, pixels, width * height * (size_t)channels * bytes,
                                   SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
    if (!failed)
        file.data = spng_get_png_buffer(png, &file.size, &failed);
    spng_ctx_free(png);
    return file;
}

struct buffer image_write_png(const uint8_t *pixels, int channels, size_t width, size_t height)
{
    return write_png(pixels, channels, sizeof *pixels, width, height);
}

struct buffer image_write_grey16_png(const uint16_t *values, size_t width, size_t height)
{
    return write_png(values, 1, sizeof *values, width, height);
}

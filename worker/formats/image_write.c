#include "worker/formats/image_write.h"

#include "common/memory.h"

#include <spng.h>
#include <tinyexr.h>
#include <zlib.h>

static float *widen(const half *plane, size_t count, float scale)
{
    float *wide = mem_resize(NULL, count, sizeof *wide);
    for (size_t i = 0; i < count; i++)
        wide[i] = half_to_float(plane[i]) * scale;
    return wide;
}

struct buffer image_write_exr(half *const planes[3], float scale, size_t width, size_t height)
{
    int type = scale == 1 ? TINYEXR_PIXELTYPE_HALF : TINYEXR_PIXELTYPE_FLOAT;
    int types[3] = {type, type, type};
    /* Readers expect channels in the order of their names. */
    EXRChannelInfo channels[3] = {{.name = "B"}, {.name = "G"}, {.name = "R"}};
    unsigned char *data[3];
    for (int i = 0; i < 3; i++)
        data[2 - i] =
            scale == 1 ? (void *)planes[i] : (void *)widen(planes[i], width * height, scale);

    EXRHeader header;
    InitEXRHeader(&header);
    header.num_channels = 3;
    header.channels = channels;
    header.pixel_types = header.requested_pixel_types = types;
    header.compression_type = TINYEXR_COMPRESSIONTYPE_RLE;
    EXRImage image = {
        .images = data, .width = (int)width, .height = (int)height, .num_channels = 3};
    struct buffer file = {0};
    file.size = SaveEXRImageToMemory(&image, &header, &file.data, NULL);
    for (int i = 0; scale != 1 && i < 3; i++)
        free(data[i]);
    return file;
}

struct buffer image_write_png(const uint8_t *pixels, int channels, size_t width, size_t height)
{
    struct spng_ihdr header = {.width = (uint32_t)width,
                               .height = (uint32_t)height,
                               .bit_depth = 8,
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
                 spng_encode_image(png, pixels, width * height * (size_t)channels, SPNG_FMT_PNG,
                                   SPNG_ENCODE_FINALIZE);
    if (!failed)
        file.data = spng_get_png_buffer(png, &file.size, &failed);
    spng_ctx_free(png);
    return file;
}

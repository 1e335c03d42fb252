#include "worker/formats/image_write.h"

#include "common/memory.h"

#include <tinyexr.h>

static float *widen(const half *plane, size_t count, float scale)
{
    float *wide = mem_resize(NULL, count, sizeof *wide);
    for (size_t i = 0; i < count; i++)
        wide[i] = half_to_float(plane[i]) * scale;
    return wide;
}

/* Readers expect channels in the order of their names. */
static struct buffer write_channels(EXRChannelInfo *channels, unsigned char **data, int count,
                                    int type, size_t width, size_t height)
{
    int types[3] = {type, type, type};
    EXRHeader header;
    InitEXRHeader(&header);
    header.num_channels = count;
    header.channels = channels;
    header.pixel_types = header.requested_pixel_types = types;
    header.compression_type = TINYEXR_COMPRESSIONTYPE_RLE;
    EXRImage image = {
        .images = data, .width = (int)width, .height = (int)height, .num_channels = count};
    struct buffer file = {0};
    file.size = SaveEXRImageToMemory(&image, &header, &file.data, NULL);
    return file;
}

struct buffer image_write_exr(half *const planes[3], float scale, size_t width, size_t height)
{
    EXRChannelInfo channels[3] = {{.name = "B"}, {.name = "G"}, {.name = "R"}};
    unsigned char *data[3];
    for (int i = 0; i < 3; i++)
        data[2 - i] =
            scale == 1 ? (void *)planes[i] : (void *)widen(planes[i], width * height, scale);
    struct buffer file = write_channels(
        channels, data, 3, scale == 1 ? TINYEXR_PIXELTYPE_HALF : TINYEXR_PIXELTYPE_FLOAT, width,
        height);
    for (int i = 0; scale != 1 && i < 3; i++)
        free(data[i]);
    return file;
}

struct buffer image_write_grey_exr(const float *values, size_t width, size_t height)
{
    unsigned char *data = (void *)values;
    return write_channels(&(EXRChannelInfo){.name = "Y"}, &data, 1, TINYEXR_PIXELTYPE_FLOAT, width,
                          height);
}

#include "worker/formats/image_read_float.h"

#include "common/memory.h"
#include "worker/formats/image_read.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    EXPONENT_BIAS = 128 + 8,
    RUN = 128, /* a count above this repeats one byte */
    LONGEST_RUN = 127
};

static const uint8_t *take(struct bytes *rest, size_t count)
{
    if (count > rest->size)
        return NULL;
    rest->data += count;
    rest->size -= count;
    return rest->data - count;
}

/* The header ends with the line that gives the size. Only the usual order of rows is read. */
static bool read_header(struct bytes *rest, int *width, int *height)
{
    for (const uint8_t *end; (end = memchr(rest->data, '\n', rest->size));) {
        size_t length = (size_t)(end - rest->data);
        char line[64] = "";
        memcpy(line, take(rest, length + 1), length < sizeof line ? length : sizeof line - 1);
        if (strncmp(line, "FORMAT=", 7) == 0 && !strstr(line, "rgbe"))
            return false;
        if (line[0] == '-' || line[0] == '+')
            return sscanf(line, "-Y %9d +X %9d", height, width) == 2;
    }
    return false;
}

/* One channel of a run-length encoded row, into every fourth byte of `out`. */
static bool read_runs(struct bytes *rest, uint8_t *out, size_t width)
{
    for (size_t x = 0; x < width;) {
        const uint8_t *code = take(rest, 1);
        if (!code)
            return false;
        bool repeats = *code > RUN;
        size_t count = repeats ? *code - RUN : *code;
        const uint8_t *values = take(rest, repeats ? 1 : count);
        if (!values || count > width - x)
            return false;
        for (size_t i = 0; i < count; i++)
            out[4 * x++] = values[repeats ? 0 : i];
    }
    return true;
}

static bool read_row(struct bytes *rest, uint8_t *rgbe, size_t width)
{
    const uint8_t mark[4] = {2, 2, width >> 8, width & 0xff};
    if (width >= 8 && width < 0x8000 && rest->size >= 4 && memcmp(rest->data, mark, 4) == 0) {
        take(rest, 4);
        return read_runs(rest, rgbe, width) && read_runs(rest, rgbe + 1, width) &&
               read_runs(rest, rgbe + 2, width) && read_runs(rest, rgbe + 3, width);
    }
    const uint8_t *flat = take(rest, 4 * width);
    return flat && memcpy(rgbe, flat, 4 * width);
}

float *image_read_hdr(struct bytes file, int *width, int *height, struct error *error)
{
    if (!read_header(&file, width, height)) {
        error_format(error, ERROR_BAD_INPUT, "not an RGB Radiance image with its top row first");
        return NULL;
    }
    if (!image_check_size(*width, *height, IMAGE_MAX_LINEAR_PIXELS, error))
        return NULL;
    float scales[256] = {0};
    for (int exponent = 1; exponent < 256; exponent++)
        scales[exponent] = ldexpf(1, exponent - EXPONENT_BIAS);
    size_t count = (size_t)*width * *height;
    bool ok = count / LONGEST_RUN <= file.size;
    float *pixels = mem_resize(NULL, ok ? count : 0, 3 * sizeof *pixels), *out = pixels;
    uint8_t *rgbe = mem_alloc(ok ? *width : 0, 4);
    for (int y = 0; ok && y < *height && (ok = read_row(&file, rgbe, *width)); y++)
        for (const uint8_t *at = rgbe; at < rgbe + (size_t)4 * *width; at += 4)
            for (int c = 0; c < 3; c++)
                *out++ = at[c] * scales[at[3]];
    free(rgbe);
    if (ok)
        return pixels;
    free(pixels);
    error_format(error, ERROR_BAD_INPUT, "the image is damaged or cut short");
    return NULL;
}

#include "worker/formats/image_read.h"

#include "common/memory.h"
#include "worker/base/half.h"
#include "worker/formats/image_read_float.h"
#include "worker/formats/srgb.h"

#include <limits.h>
#include <math.h>
#include <stb/stb_image.h>
#include <string.h>
#include <webp/decode.h>

static bool is_webp(struct bytes file)
{
    return bytes_start_with(file, "RIFF") && bytes_hold_at(file, 8, "WEBP");
}

static bool is_hdr(struct bytes file)
{
    return bytes_start_with(file, "#?");
}

static bool read_size(struct bytes file, int64_t max_pixels, int *width, int *height,
                      struct error *error)
{
    if (file.size > INT_MAX)
        return error_set(error, ERROR_TOO_LARGE, "an image file is limited to 2 GiB");
    bool known = is_webp(file)
                     ? WebPGetInfo(file.data, file.size, width, height)
                     : stbi_info_from_memory(file.data, (int)file.size, width, height, NULL);
    if (!known || is_hdr(file))
        return error_set(error, ERROR_BAD_INPUT, "not a readable PNG, JPEG, WebP, TGA or BMP");
    /* A BMP whose rows run from the top states a negative height. */
    if (*height < 0 && *height != INT_MIN)
        *height = -*height;
    return image_check_size(*width, *height, max_pixels, error);
}

static void *decoded(void *pixels, struct error *error)
{
    if (!pixels)
        error_format(error, ERROR_BAD_INPUT, "the image is damaged or cut short");
    return pixels;
}

/* Takes the size that read_size gave. stb_image allocates with malloc. */
static uint8_t *decode_rgba8(struct bytes file, int *width, int *height, struct error *error)
{
    if (!is_webp(file))
        return decoded(stbi_load_from_memory(file.data, (int)file.size, width, height, NULL, 4),
                       error);
    size_t count = (size_t)*width * *height;
    uint8_t *pixels = mem_resize(NULL, count, 4);
    if (WebPDecodeRGBAInto(file.data, file.size, pixels, count * 4, *width * 4))
        return pixels;
    free(pixels);
    return decoded(NULL, error);
}

bool image_read_size(struct bytes file, const char *name, int *width, int *height,
                     struct error *error)
{
    return read_size(file, IMAGE_MAX_PIXELS, width, height, error) ||
           error_context(error, "%s", name);
}

uint8_t *image_read_rgba8(struct bytes file, const char *name, int *width, int *height,
                          struct error *error)
{
    if (!image_read_size(file, name, width, height, error))
        return NULL;
    uint8_t *pixels = decode_rgba8(file, width, height, error);
    if (!pixels)
        error_format_context(error, "%s", name);
    return pixels;
}

static float *decode_codes(struct bytes file, const struct image_curve *curve, int *width,
                           int *height, struct error *error)
{
    bool deep = !is_webp(file) && stbi_is_16_bit_from_memory(file.data, (int)file.size);
    void *codes =
        deep ? decoded(stbi_load_16_from_memory(file.data, (int)file.size, width, height, NULL, 4),
                       error)
             : decode_rgba8(file, width, height, error);
    if (!codes)
        return NULL;
    int top = deep ? UINT16_MAX : UINT8_MAX;
    float *linear = mem_alloc((size_t)top + 1, sizeof *linear);
    for (int code = 0; code <= top; code++) {
        float share = (float)code / (float)top;
        linear[code] = curve ? curve->white * powf(share, curve->gamma) : srgb_to_linear(share);
    }
    size_t count = (size_t)*width * *height;
    float *pixels = mem_resize(NULL, count, 3 * sizeof *pixels);
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < 3; c++)
            pixels[3 * i + c] =
                linear[deep ? ((uint16_t *)codes)[4 * i + c] : ((uint8_t *)codes)[4 * i + c]];
    free(linear);
    free(codes);
    return pixels;
}

static float *decode_linear(struct bytes file, const struct image_curve *curve, int *width,
                            int *height, struct error *error)
{
    if (bytes_start_with(file, "v/1\x01"))
        return image_read_exr(file, width, height, error);
    if (is_hdr(file))
        return image_read_hdr(file, width, height, error);
    return read_size(file, IMAGE_MAX_LINEAR_PIXELS, width, height, error)
               ? decode_codes(file, curve, width, height, error)
               : NULL;
}

float *image_read_linear(struct bytes file, const char *name, int *width, int *height,
                         struct error *error)
{
    return image_read_curved(file, name, NULL, width, height, error);
}

float *image_read_curved(struct bytes file, const char *name, const struct image_curve *curve,
                         int *width, int *height, struct error *error)
{
    float *pixels = decode_linear(file, curve, width, height, error);
    if (!pixels) {
        error_format_context(error, "%s", name);
        return NULL;
    }
    /* An infinite value overflowed a half, so it was at least the largest. */
    for (size_t i = 0; i < (size_t)*width * *height * 3; i++)
        pixels[i] = pixels[i] == INFINITY ? HALF_MAX : pixels[i] > 0 ? pixels[i] : 0;
    return pixels;
}

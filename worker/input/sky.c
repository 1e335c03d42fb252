#include "worker/input/lighting.h"

#include "common/memory.h"
#include "worker/formats/image_read.h"

#include <string.h>

enum {
    MAX_WIDTH = 2048,
    MAX_HEIGHT = 1024,
    GRADIENT_WIDTH = 8,
    GRADIENT_HEIGHT = 128
};

/* Far above the real sun, and low enough that sums over a sky stay finite. */
#define MAX_RADIANCE 1e12f

static bool is_set(const float color[3])
{
    return !isnan(color[0]);
}

static const float *either(const float *color, const float *otherwise)
{
    return is_set(color) ? color : otherwise;
}

/* Blends from the horizon's colour with the height of the direction. */
static void make_gradient(const struct settings *settings, struct sky *sky)
{
    const float *zenith = either(settings->sky.zenith, settings->sky.color);
    const float *ground = either(settings->sky.ground, settings->sky.color);
    const float *horizon =
        either(settings->sky.horizon, either(settings->sky.color, either(zenith, ground)));
    vec3 *pixels = mem_alloc(GRADIENT_WIDTH * GRADIENT_HEIGHT, sizeof *pixels);
    for (int y = 0; y < GRADIENT_HEIGHT; y++) {
        float up = cosf(PI * (y + 0.5f) / GRADIENT_HEIGHT);
        vec3 pole = v3_from(either(up > 0 ? zenith : ground, horizon));
        for (int x = 0; x < GRADIENT_WIDTH; x++)
            pixels[y * GRADIENT_WIDTH + x] = v3_lerp(v3_from(horizon), pole, fabsf(up));
    }
    sky->width = GRADIENT_WIDTH;
    sky->height = GRADIENT_HEIGHT;
    sky->pixels = pixels;
}

/* Sets `out` to the mean of the row over each of `count` equal spans. */
static void shrink_row(const vec3 *row, int64_t width, vec3 *out, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        /* In units of 1 / (width * count) of the row, all edges are whole numbers. */
        int64_t left = i * width, right = left + width;
        out[i] = v3_splat(0);
        for (int64_t x = left / count; x * count < right; x++) {
            double overlap = fmin((x + 1) * count, right) - fmax(x * count, left);
            out[i] = v3_madd(out[i], row[x], overlap / width);
        }
    }
}

/* Each new pixel is the mean over its solid angle, so a small sun keeps its power. */
static vec3 *shrink(const vec3 *pixels, int width, int height, const struct sky *to)
{
    vec3 *small = mem_alloc((size_t)to->width * to->height, sizeof *small), row[MAX_WIDTH];
    double step = M_PI / height;
    for (uint32_t y = 0; y < to->height; y++) {
        double top = M_PI * y / to->height, bottom = M_PI * (y + 1) / to->height;
        vec3 *out = small + (size_t)y * to->width;
        for (int from = (int)(top / step); from < height && from * step < bottom; from++) {
            double band = cos(fmax(from * step, top)) - cos(fmin((from + 1) * step, bottom));
            float share = fmax(band, 0) / (cos(top) - cos(bottom));
            shrink_row(pixels + (size_t)from * width, width, row, to->width);
            for (uint32_t x = 0; x < to->width; x++)
                out[x] = v3_madd(out[x], row[x], share);
        }
    }
    return small;
}

static const struct file *find_image(const struct files *files, const char *name,
                                     struct report *report, struct error *error)
{
    const struct file *file;
    for (size_t i = 0; (file = files_with_role(files, "sky", i)); i++)
        if (strcmp(file->name, name) == 0)
            return file;
    return files_find(files, NULL, name, report, error);
}

static bool read_image(const struct files *files, const char *name, struct sky *sky,
                       struct report *report, struct error *error)
{
    const struct file *file = find_image(files, name, report, error);
    int width, height;
    vec3 *pixels =
        file ? (vec3 *)image_read_linear(file->bytes, file->name, &width, &height, error) : NULL;
    if (!pixels)
        return error_context(error, "sky.image");
    if (abs(width - 2 * height) > 1 + width / 20)
        report_warn(report,
                    "The sky %s is %d x %d pixels. It is read as an equirectangular panorama, "
                    "which is usually twice as wide as high.",
                    file->name, width, height);
    for (size_t i = 0; i < (size_t)width * height; i++)
        pixels[i] = v3_min(pixels[i], v3_splat(MAX_RADIANCE));
    sky->width = mini(width, MAX_WIDTH);
    sky->height = mini(height, MAX_HEIGHT);
    sky->pixels = pixels;
    if (width > MAX_WIDTH || height > MAX_HEIGHT) {
        sky->pixels = shrink(pixels, width, height, sky);
        free(pixels);
    }
    return true;
}

bool lighting_read_sky(const struct files *files, const struct settings *settings, struct sky *sky,
                       struct report *report, struct error *error)
{
    bool image = *settings->sky.image;
    bool gradient = is_set(settings->sky.ground) || is_set(settings->sky.horizon) ||
                    is_set(settings->sky.zenith);
    vec3 color = v3_splat(image || gradient);
    if (is_set(settings->sky.color) && !gradient)
        color = v3_from(settings->sky.color);
    *sky = (struct sky){.color = v3_scale(color, settings->sky.intensity),
                        .rotation = settings->sky.rotation * PI / 180};
    if (image && gradient)
        return error_set(error, ERROR_BAD_SETTING,
                         "set either sky.image or sky.ground, sky.horizon and sky.zenith");
    if (gradient)
        make_gradient(settings, sky);
    return !image || read_image(files, settings->sky.image, sky, report, error);
}

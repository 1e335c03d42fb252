#include "client/difference.h"

#include "common/field.h"
#include "common/memory.h"
#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

/* Shares of the mean light: what is added to each texel's, so that the darkest do not decide the
 * error; and what a texel needs to count as lit. */
#define FLOOR_SHARE 0.1
#define LIT_SHARE 0.001
/* The heat map passes red, yellow and white at multiples of this error. */
#define HEAT_STEP 0.1
#define HEAT_GREY 40

struct image {
    pid_t decoder;
    FILE *stream;
    size_t width, height;
    float (*pixels)[3];
};

struct sums {
    double error, first, second;
    size_t count;
};

static bool start_decoder(struct image *image, const char *path, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, ERROR_IO, "cannot make a pipe: %s", strerror(errno));
    const char *arguments[] = {"bakefarm-baker", "--decode", path, NULL};
    image->decoder = process_start(
        &(struct process_options){arguments, .output = ends[1], .death_signal = SIGKILL}, error);
    close(ends[1]);
    image->stream = fdopen(ends[0], "r");
    return image->decoder > 0;
}

static bool read_pixels(struct image *image, const char *path, struct error *error)
{
    json_t *line = json_loadf(image->stream, JSON_DISABLE_EOF_CHECK, NULL);
    image->width = (size_t)field_integer(line, "width");
    image->height = (size_t)field_integer(line, "height");
    size_t count = image->width * image->height;
    image->pixels = mem_alloc(count, sizeof *image->pixels);
    bool read = count && getc(image->stream) == '\n' &&
                fread(image->pixels, sizeof *image->pixels, count, image->stream) == count;
    if (*field_text(line, "error"))
        error_format(error, ERROR_BAD_INPUT, "%s", field_text(line, "error"));
    else if (!read)
        error_format(error, ERROR_BAD_INPUT, "cannot decode %s", path);
    json_decref(line);
    return read;
}

static void release(struct image *image)
{
    if (image->stream)
        fclose(image->stream);
    if (image->decoder > 0)
        process_wait(image->decoder);
    free(image->pixels);
}

static double grey(const float pixel[3])
{
    return ((double)pixel[0] + pixel[1] + pixel[2]) / 3;
}

/* Over the texels that are not black, as those outside the charts are. */
static double mean_light(const struct image *image)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < image->width * image->height; i++) {
        sum += grey(image->pixels[i]);
        count += grey(image->pixels[i]) > 0;
    }
    return count ? sum / count : 0;
}

static bool is_inner(const bool *lit, size_t width, size_t height, size_t x, size_t y)
{
    bool inner = true;
    for (size_t row = y + height - 1; row <= y + height + 1; row++)
        for (size_t column = x + width - 1; column <= x + width + 1; column++)
            inner = inner && lit[row % height * width + column % width];
    return inner;
}

static void add_texel(struct sums *sums, double error, const float first[3], const float second[3])
{
    sums->error += error;
    sums->first += grey(first);
    sums->second += grey(second);
    sums->count++;
}

static void paint(uint8_t colour[3], double error)
{
    for (int channel = 0; channel < 3; channel++)
        colour[channel] = (uint8_t)lround(
            HEAT_GREY + (255 - HEAT_GREY) * fmin(fmax(error / HEAT_STEP - channel, 0), 1));
}

static void measure(const struct image *first, const struct image *second,
                    struct difference *difference)
{
    size_t width = first->width, height = first->height, count = width * height;
    double mean = mean_light(first);
    mean = mean ? mean : mean_light(second);
    /* Light in either counts, so that a leak into a black room is seen. */
    bool *lit = mem_alloc(count, sizeof *lit);
    for (size_t i = 0; i < count; i++)
        lit[i] = fmax(grey(first->pixels[i]), grey(second->pixels[i])) > mean * LIT_SHARE;
    uint8_t *heat_map = mem_alloc(count, 3);
    struct sums inner = {0}, all = {0};
    for (size_t i = 0; i < count; i++) {
        if (!lit[i])
            continue;
        const float *a = first->pixels[i], *b = second->pixels[i];
        double error = 0;
        for (int channel = 0; channel < 3; channel++)
            error += fabs((double)b[channel] - a[channel]) / (a[channel] + mean * FLOOR_SHARE) / 3;
        paint(heat_map + 3 * i, error);
        add_texel(&all, error, a, b);
        if (is_inner(lit, width, height, i % width, i / width))
            add_texel(&inner, error, a, b);
    }
    free(lit);
    struct sums sums = inner.count ? inner : all;
    *difference = (struct difference){true,
                                      width,
                                      height,
                                      sums.count ? sums.error / (double)sums.count : 0,
                                      sums.first ? sums.second / sums.first - 1 : 0,
                                      heat_map};
}

bool difference_measure(const char *first, const char *second, struct difference *difference,
                        struct error *error)
{
    struct image a = {0}, b = {0};
    bool read = start_decoder(&a, first, error) && start_decoder(&b, second, error) &&
                read_pixels(&a, first, error) && read_pixels(&b, second, error);
    *difference = (struct difference){0};
    if (read && a.width == b.width && a.height == b.height)
        measure(&a, &b, difference);
    release(&a);
    release(&b);
    return read;
}

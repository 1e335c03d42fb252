#include "worker/light/sky.h"

#include "common/memory.h"
#include "worker/base/random.h"

/* Pixels this many times the mean are worth aiming at. */
#define BRIGHT 3.0f

static float row_top(const struct sky *sky, size_t row)
{
    return (float)cos(M_PI * (double)row / sky->height);
}

static float pixel_solid_angle(const struct sky *sky, size_t row)
{
    return (row_top(sky, row) - row_top(sky, row + 1)) * 2 * PI / (float)sky->width;
}

static float excess(const struct sky_light *light, vec3 pixel)
{
    return maxf(v3_mean(pixel) - light->dull, 0);
}

/* Fills the running sums, and returns the integral. */
static double integrate(struct sky_light *light)
{
    const struct sky *sky = &light->sky;
    double total = 0;
    for (size_t y = 0; y < sky->height; y++) {
        double sum = 0;
        for (size_t i = y * sky->width; i < (y + 1) * sky->width; i++)
            light->columns[i] = (float)(sum += excess(light, sky->pixels[i]));
        light->rows[y] = (float)(total += sum * pixel_solid_angle(sky, y));
    }
    return total;
}

void sky_light_build(struct sky_light *light, const struct sky *sky)
{
    *light = (struct sky_light){.sky = *sky};
    if (!sky->pixels)
        return;
    light->rows = mem_alloc(sky->height, sizeof(float));
    light->columns = mem_alloc((size_t)sky->width * sky->height, sizeof(float));
    double whole = integrate(light);
    light->dull = BRIGHT * (float)whole / (4 * PI);
    light->total = (float)integrate(light);
    if (light->total <= whole / 50)
        sky_light_clear(light);
}

void sky_light_clear(struct sky_light *light)
{
    free(light->rows);
    free(light->columns);
    light->rows = light->columns = NULL;
}

/* The entry that `*random` falls in. `*random` becomes its place within that entry. */
static size_t pick(const float *sums, size_t count, float *random)
{
    float wanted = *random * sums[count - 1];
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sums[middle] > wanted)
            high = middle;
        else
            low = middle + 1;
    }
    float before = low ? sums[low - 1] : 0;
    *random = clampf((wanted - before) / (sums[low] - before), 0, 1);
    return low;
}

/* Aiming accounts for just the excess of a pixel, so its samples all carry the same brightness. */
static float aimed_part(const struct sky_light *light, vec3 pixel, vec3 normal, vec3 direction)
{
    float over = light->rows ? excess(light, pixel) : 0;
    if (over == 0)
        return 0;
    return over / v3_mean(pixel) *
           aimed_share(over / light->total, gather_density(normal, direction));
}

struct arrival sky_sample(const struct sky_light *light, vec3 normal, vec2 random)
{
    const struct sky *sky = &light->sky;
    size_t y = pick(light->rows, sky->height, &random.y);
    size_t x = pick(light->columns + y * sky->width, sky->width, &random.x);
    float height = row_top(sky, y) + (row_top(sky, y + 1) - row_top(sky, y)) * random.y;
    float turns = ((float)x + random.x) / (float)sky->width - 0.5f - sky->rotation / (2 * PI);
    vec2 around =
        v2_scale(circle_point(turns - floorf(turns)), sqrtf(maxf(1 - height * height, 0)));
    struct arrival arrival = {.direction = {around.x, height, around.y}, .distance = INFINITY};
    vec3 pixel = sky->pixels[y * sky->width + x];
    float part = aimed_part(light, pixel, normal, arrival.direction);
    if (part > 0)
        arrival.irradiance =
            v3_scale(v3_mul(pixel, sky->color), part * light->total / excess(light, pixel));
    return arrival;
}

vec3 sky_image_gathered(const struct sky_light *light, vec3 normal, vec3 direction)
{
    const struct sky *sky = &light->sky;
    float u = 0.5f + (atan2f(direction.z, direction.x) + sky->rotation) / (2 * PI);
    float v = acosf(clampf(direction.y, -1, 1)) / PI;
    size_t x = (size_t)clampf((u - floorf(u)) * (float)sky->width, 0, (float)(sky->width - 1));
    size_t y = (size_t)clampf(v * (float)sky->height, 0, (float)(sky->height - 1));
    vec3 pixel = sky->pixels[y * sky->width + x];
    return v3_scale(v3_mul(pixel, sky->color), 1 - aimed_part(light, pixel, normal, direction));
}

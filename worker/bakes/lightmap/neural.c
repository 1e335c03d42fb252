#include "worker/bakes/lightmap/neural.h"

#include "worker/light/oidn.h"

enum {
    LEAST_TEXELS = 1024,
    BLUR_STEPS = 24 /* a deviation of 4 texels */
};

/* Diffusion along the links, which moves no light through a wall and loses none. */
static void blur(const struct sheet *sheet, vec3 *values)
{
    vec3 *spare = mem_alloc(sheet->count, sizeof *spare);
    for (int step = 0; step < 2 * BLUR_STEPS; step++) {
        const struct link *links = sheet->links[step % 2];
        vec3 *from = step % 2 ? spare : values, *to = step % 2 ? values : spare;
        for (size_t i = 0; i < sheet->count; i++)
            to[i] = v3_scale(v3_add(from[i], v3_add(from[links[i].back], from[links[i].forth])),
                             1 / 3.0f);
    }
    free(spare);
}

static float ratio(float value, float base)
{
    return base > FLT_MIN ? clampf(value / base, 0, 1e4f) : 1;
}

static vec3 ratios(vec3 value, vec3 base)
{
    return (vec3){ratio(value.x, base.x), ratio(value.y, base.y), ratio(value.z, base.z)};
}

static void run_network(const struct sheet *sheet, const vec3 *guide, vec3 *light)
{
    size_t width = (size_t)sheet->width, height = (size_t)sheet->height;
    vec3 *image = mem_alloc(width * height, sizeof *image);
    for (size_t at = 0; at < width * height; at++) {
        uint32_t texel = sheet->grid[at];
        image[at] = texel == NO_TEXEL ? v3_splat(1) : ratios(light[texel], guide[texel]);
    }
    oidn_run(sheet->setup->oidn, sheet->thread, image, width, height);
    for (size_t at = 0; at < width * height; at++)
        if (sheet->grid[at] != NO_TEXEL)
            light[sheet->grid[at]] = v3_mul(image[at], guide[sheet->grid[at]]);
    free(image);
}

/* The network need not conserve light. This gives each neighbourhood its light back. */
static void restore_energy(const struct sheet *sheet, const vec3 *guide, vec3 *light)
{
    vec3 *blurred = mem_copy(light, sheet->count, sizeof *light);
    blur(sheet, blurred);
    for (size_t i = 0; i < sheet->count; i++)
        light[i] = v3_mul(light[i], ratios(guide[i], blurred[i]));
    free(blurred);
}

void neural_denoise(const struct sheet *sheet, vec3 *light)
{
    if (sheet->count < LEAST_TEXELS)
        return;
    vec3 *guide = mem_alloc(sheet->count, sizeof *guide);
    float brightest = 0;
    for (size_t i = 0; i < sheet->count; i++) {
        guide[i] = v3_max(light[i], v3_splat(0));
        brightest = maxf(brightest, v3_largest(guide[i]));
    }
    if (brightest > 0) {
        blur(sheet, guide);
        run_network(sheet, guide, light);
        restore_energy(sheet, guide, light);
    }
    free(guide);
}

#include "worker/light/filter.h"

#include "common/memory.h"

#include <string.h>

/* The ratio of noise to detail is itself noisy, so a detail goes wholly unless it is clearly more
 * than noise. One that is stays almost whole. */
#define CAUTION 2.5f

typedef float octet __attribute__((vector_size(32), aligned(4), may_alias));

/* Mean squares of a detail: of the two estimates' mean, and of half their difference. */
typedef vec2 energy;

struct work {
    size_t count;
    int axes;
    struct link *links[3], *far_links[3]; /* one step of this level and of the next */
    struct estimates *fine, *coarse, *spare;
    energy *energies, *spare_energies;
};

WIDE_KERNEL static void blur_values(const struct link *links, size_t count,
                                    const struct estimates *from, struct estimates *to)
{
    const octet *in = (const octet *)from;
    for (size_t i = 0; i < count; i++)
        ((octet *)to)[i] = (in[links[i].back] + in[links[i].forth]) * 0.25f + in[i] * 0.5f;
}

static void blur_energies(struct work *work, struct link *const links[3])
{
    for (int axis = 0; axis < work->axes; axis++) {
        energy *in = work->energies, *out = work->spare_energies;
        for (size_t i = 0; i < work->count; i++)
            out[i] = v2_add(v2_add(in[links[axis][i].back], in[links[axis][i].forth]), in[i]);
        work->energies = out;
        work->spare_energies = in;
    }
}

static void make_coarse(struct work *work)
{
    const struct estimates *from = work->fine;
    for (int axis = 0; axis < work->axes; axis++) {
        /* Alternates so that the last axis lands in `coarse`. */
        struct estimates *to = (work->axes - axis) % 2 ? work->coarse : work->spare;
        const struct link *links = work->links[axis];
        blur_values(links, work->count, from, to);
        for (size_t i = 0; i < work->count; i++)
            work->far_links[axis][i] =
                (struct link){links[links[i].back].back, links[links[i].forth].forth};
        from = to;
    }
}

static vec3 half_difference(const struct estimates *estimates)
{
    return v3_scale(v3_sub(estimates->first, estimates->second), 0.5f);
}

static void keep_real_details(struct work *work, float scale, vec3 *result, float *variance)
{
    for (size_t i = 0; i < work->count; i++) {
        octet detail = (((octet *)work->fine)[i] - ((octet *)work->coarse)[i]) * scale;
        ((octet *)work->spare)[i] = detail;
        vec3 mean = estimates_mean(&work->spare[i]), noise = half_difference(&work->spare[i]);
        work->energies[i] = (energy){v3_dot(mean, mean), v3_dot(noise, noise)};
    }
    blur_energies(work, work->links);
    blur_energies(work, work->far_links);
    float to_mean = powf(3, -2 * (float)work->axes) / 3;
    for (size_t i = 0; i < work->count; i++) {
        energy seen = work->energies[i];
        float ratio = CAUTION * seen.y / seen.x, gain = maxf(1 - ratio * ratio, 0);
        result[i] = v3_madd(result[i], estimates_mean(&work->spare[i]), gain / scale);
        if (variance)
            variance[i] += gain * seen.y * to_mean / (scale * scale);
    }
}

/* Keeps squares within the range of floats, whatever the unit of light. */
static float choose_scale(const struct filter_input *input)
{
    float largest = 0x1p-40f;
    for (size_t i = 0; i < input->count; i++)
        largest = maxf(largest, v3_largest(v3_abs(estimates_mean(&input->values[i]))));
    return ldexpf(1, 16 - ilogbf(largest));
}

static void swap_levels(struct work *work)
{
    struct estimates *fine = work->fine;
    work->fine = work->coarse;
    work->coarse = fine;
    for (int axis = 0; axis < work->axes; axis++) {
        struct link *links = work->links[axis];
        work->links[axis] = work->far_links[axis];
        work->far_links[axis] = links;
    }
}

void filter_run(const struct filter_input *input, vec3 *result, float *variance)
{
    size_t count = input->count, axes = (size_t)input->axes;
    struct estimates *values = mem_resize(NULL, 3 * count, sizeof *values);
    energy *energies = mem_resize(NULL, 2 * count, sizeof *energies);
    struct link *links = mem_resize(NULL, 2 * axes * count, sizeof *links);
    struct work work = {.count = count,
                        .axes = input->axes,
                        .fine = memcpy(values, input->values, count * sizeof *values),
                        .coarse = values + count,
                        .spare = values + 2 * count,
                        .energies = energies,
                        .spare_energies = energies + count};
    for (size_t axis = 0; axis < axes; axis++) {
        work.links[axis] = memcpy(links + axis * count, input->links[axis], count * sizeof *links);
        work.far_links[axis] = links + (axes + axis) * count;
    }
    memset(result, 0, count * sizeof *result);
    if (variance)
        memset(variance, 0, count * sizeof *variance);

    float scale = choose_scale(input);
    for (int level = 0; level < input->levels; level++) {
        make_coarse(&work);
        keep_real_details(&work, scale, result, variance);
        swap_levels(&work);
    }
    for (size_t i = 0; i < count; i++) {
        result[i] = v3_add(result[i], estimates_mean(&work.fine[i]));
        vec3 noise = half_difference(&work.fine[i]);
        if (variance)
            variance[i] += v3_dot(noise, noise) / 3;
    }
    free(values);
    free(energies);
    free(links);
}

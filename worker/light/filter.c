#include "worker/light/filter.h"

#include "common/memory.h"

#include <string.h>

/* A detail must be this many times the noise, in energy, before any of it stays; and DOUBT more
 * times if it is steeper than STEEPEST times the light per distance to its surroundings. */
#define CAUTION 1.4f
#define DOUBT 10.0f
#define STEEPEST 1.3f
/* Against a prior, most of what is left is noise, and often in a band too narrow to tell. */
#define PRIOR_CAUTION 2.5f
/* The share of that doubt where the distance is unknown. */
#define PLAIN_DOUBT 0.06f
/* A bend has details at every level, each about a quarter of the next. So where a level is dropped,
 * the next one tells what was lost with it. */
#define FINER_SHARE 0.3f

typedef float octet __attribute__((vector_size(32), aligned(4), may_alias));

/* Mean squares of a detail: of the two estimates' mean, and of half their difference. */
typedef vec2 energy;

/* Where a level's step each way ends: twice the point, plus 1 if it then heads forth. A step turns
 * back at an edge. Stopping there instead would let one bright sample on the edge stand for all
 * that is beyond it. */
struct jump {
    uint32_t ways[2];
};

struct work {
    size_t count;
    int axes;
    struct jump *links[3], *far_links[3]; /* one step of this level and of the next */
    struct estimates *fine, *coarse, *spare;
    energy *energies, *spare_energies;
    float caution, doubt;
    float *dropped; /* the share of the last level's details */
};

WIDE_KERNEL static void blur_values(const struct jump *links, size_t count,
                                    const struct estimates *from, struct estimates *to)
{
    const octet *in = (const octet *)from;
    for (size_t i = 0; i < count; i++)
        ((octet *)to)[i] =
            (in[links[i].ways[0] / 2] + in[links[i].ways[1] / 2]) * 0.25f + in[i] * 0.5f;
}

static void blur_energies(struct work *work, struct jump *const links[3])
{
    for (int axis = 0; axis < work->axes; axis++) {
        energy *in = work->energies, *out = work->spare_energies;
        for (size_t i = 0; i < work->count; i++)
            out[i] = v2_add(v2_add(in[links[axis][i].ways[0] / 2], in[links[axis][i].ways[1] / 2]),
                            in[i]);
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
        const struct jump *links = work->links[axis];
        blur_values(links, work->count, from, to);
        for (size_t i = 0; i < work->count; i++)
            for (int way = 0; way < 2; way++)
                work->far_links[axis][i].ways[way] =
                    links[links[i].ways[way] / 2].ways[links[i].ways[way] % 2];
        from = to;
    }
}

static vec3 half_difference(const struct estimates *estimates)
{
    return v3_scale(v3_sub(estimates->first, estimates->second), 0.5f);
}

static void measure_details(struct work *work, float scale)
{
    const struct estimates *fine = work->fine, *coarse = work->coarse;
    for (size_t i = 0; i < work->count; i++) {
        quad first = (*(const quad *)&fine[i].first - *(const quad *)&coarse[i].first) * scale;
        quad second = (*(const quad *)&fine[i].second - *(const quad *)&coarse[i].second) * scale;
        quad mean = (first + second) * 0.5f, noise = (first - second) * 0.5f;
        mean *= mean;
        noise *= noise;
        work->energies[i] = (energy){mean[0] + mean[1] + mean[2], noise[0] + noise[1] + noise[2]};
    }
    blur_energies(work, work->links);
    blur_energies(work, work->far_links);
}

/* Adds what is real of this level's details to `kept`, and to its fourth lane the error: noise
 * that stays, and detail that may have been real. */
static void keep_real_details(struct work *work, int level, float scale, quad *kept)
{
    measure_details(work, scale);
    const struct estimates *fine = work->fine, *coarse = work->coarse;
    float window = powf(3, 2 * (float)work->axes) * 3, to_variance = 1 / (window * scale * scale);
    /* One bright spot met by both estimates of a point can pass for the finest detail alone. */
    float most_doubt = work->doubt * (1 + 2 / (float)(1 << 2 * level));
    float steepest = STEEPEST * scale * (float)(1 << level) * sqrtf(window) / 6;
    for (size_t i = 0; i < work->count; i++) {
        energy seen = work->energies[i];
        quad around = *(const quad *)&coarse[i].first + *(const quad *)&coarse[i].second;
        float likely =
            (around[0] + around[1] + around[2] + coarse[i].base) * coarse[i].nearness * steepest;
        float doubt = coarse[i].nearness > 0 ? seen.x / (seen.x + likely * likely) : PLAIN_DOUBT;
        float ratio = (work->caution + most_doubt * doubt) * seen.y / seen.x,
              gain = maxf(1 - ratio * ratio, 0);
        quad detail =
            (*(const quad *)&fine[i].first + *(const quad *)&fine[i].second - around) * 0.5f;
        detail *= gain * (1 + FINER_SHARE * work->dropped[i]);
        work->dropped[i] = 1 - gain;
        float lost = (1 - gain) * (1 - gain) * (1 - doubt) * maxf(seen.x - seen.y, 0);
        detail[3] = (gain * seen.y + lost) * to_variance;
        kept[i] += detail;
    }
}

/* Keeps squares within the range of floats, whatever the unit of light. 0 if all values are the
 * same, as they are under an open sky or in the dark. */
static float choose_scale(const struct work *work)
{
    struct box range = box_empty();
    for (size_t i = 0; i < work->count; i++)
        range = box_grow(box_grow(range, work->fine[i].first), work->fine[i].second);
    float largest = v3_largest(v3_max(v3_abs(range.min), v3_abs(range.max)));
    return v3_largest(box_size(range)) > largest * 1e-5f
               ? ldexpf(1, 16 - ilogbf(maxf(largest, 0x1p-40f)))
               : 0;
}

static void swap_levels(struct work *work)
{
    struct estimates *fine = work->fine;
    work->fine = work->coarse;
    work->coarse = fine;
    for (int axis = 0; axis < work->axes; axis++) {
        struct jump *links = work->links[axis];
        work->links[axis] = work->far_links[axis];
        work->far_links[axis] = links;
    }
}

static void subtract_priors(struct work *work, const vec3 *priors)
{
    for (size_t i = 0; i < work->count; i++) {
        struct estimates *estimates = &work->fine[i];
        estimates->first = v3_sub(estimates->first, priors[i]);
        estimates->second = v3_sub(estimates->second, priors[i]);
        estimates->base = 6 * v3_mean(priors[i]);
    }
}

/* Treats what is left after the last level as one more detail. */
static void doubt_the_rest(struct work *work, int level, float scale, quad *kept)
{
    make_coarse(work);
    for (size_t i = 0; i < work->count; i++)
        work->coarse[i].first = work->coarse[i].second = v3_splat(0);
    memset(work->dropped, 0, work->count * sizeof *work->dropped);
    keep_real_details(work, level, scale, kept);
    swap_levels(work);
}

void filter_run(const struct filter_input *input, vec3 *result, float *variance)
{
    size_t count = input->count, axes = (size_t)input->axes;
    struct estimates *values = mem_resize(NULL, 3 * count, sizeof *values);
    energy *energies = mem_resize(NULL, 2 * count, sizeof *energies);
    struct jump *links = mem_resize(NULL, 2 * axes * count, sizeof *links);
    struct work work = {.count = count,
                        .axes = input->axes,
                        .caution = input->priors ? PRIOR_CAUTION : CAUTION,
                        .doubt = DOUBT * (1 - input->busyness),
                        .fine = memcpy(values, input->values, count * sizeof *values),
                        .coarse = values + count,
                        .spare = values + 2 * count,
                        .energies = energies,
                        .spare_energies = energies + count,
                        .dropped = mem_alloc(count, sizeof(float))};
    for (size_t axis = 0; axis < axes; axis++) {
        work.links[axis] = links + axis * count;
        for (size_t i = 0; i < count; i++) {
            struct link link = input->links[axis][i];
            work.links[axis][i] = (struct jump){
                {2 * link.back + (link.back == i), 2 * link.forth + (link.forth != i)}};
        }
        work.far_links[axis] = links + (axes + axis) * count;
    }
    quad *kept = mem_alloc(count, sizeof *kept);
    if (input->priors)
        subtract_priors(&work, input->priors);
    float scale = choose_scale(&work);
    for (int level = 0; level < input->levels && scale > 0; level++) {
        make_coarse(&work);
        keep_real_details(&work, level, scale, kept);
        swap_levels(&work);
    }
    if (input->priors && scale > 0)
        doubt_the_rest(&work, input->levels, scale, kept);
    for (size_t i = 0; i < count; i++) {
        result[i] =
            v3_add((vec3){kept[i][0], kept[i][1], kept[i][2]}, estimates_mean(&work.fine[i]));
        if (input->priors)
            result[i] = v3_add(result[i], input->priors[i]);
        vec3 noise = half_difference(&work.fine[i]);
        if (variance)
            variance[i] = kept[i][3] + v3_dot(noise, noise) / 3;
    }
    free(kept);
    free(work.dropped);
    free(values);
    free(energies);
    free(links);
}

#include "worker/bakes/lightmap/layer.h"

enum {
    MOST_ROUNDS = 4,
    MOST_GROWTH = 12,   /* of a block's rays in one round, as the first guess is rough */
    SHEET_RAYS = 96,    /* even the smallest sheet starts with about this many in all */
    WIDE_SHEET = 10000, /* texels, from which the filter reaches farther */
    VAST_SHEET = 30000, /* and from which it starts with half the rays */
    PLAIN_TEXELS = 4000,
    FILTERED_TEXELS = 400, /* about the most that the filter averages over */
};

/* Stratified error falls as rays^-0.6. */
#define CONVERGENCE 0.6f
/* Both estimates can miss a small bright source, and then agree. So assume at least this much
 * variance of one ray, relative to the layer's light squared, until a texel has SURE_RAYS times
 * the least rays. */
#define LEAST_VARIANCE 0.25f
#define SURE_RAYS 6
/* The first rays may all have missed what is near. */
#define LEAST_NEARNESS 1e-3f

static void cast(const struct layer *layer, const struct site *sites, size_t count, uint32_t rays,
                 uint32_t seed, struct tally tally, struct sightings *sightings, int thread)
{
    const struct sheet_setup *setup = layer->sheet->setup;
    struct gatherer *gatherer = sheet_gatherer(layer->sheet, thread);
    struct gather_plan plan = setup->plan;
    if (layer->kind == LAYER_OPENNESS) {
        gather_openness(gatherer, plan.world, sites, count, rays, seed,
                        setup->settings->ao.distance, tally.values);
    } else if (layer->kind == LAYER_AIMED) {
        struct shadows *shadows = gatherer_shadows(gatherer);
        shadows_begin(shadows, plan.world, tally);
        direct_sampled(shadows, &plan.world->lamps[LAMPS_SHOWN], sites, count, rays, seed);
        shadows_flush(shadows);
    } else {
        plan.skips_direct = layer->kind == LAYER_BOUNCED;
        plan.bounces = layer->kind == LAYER_GATHERED_DIRECT ? 0 : plan.bounces;
        gather(gatherer, &plan, sites, count, rays, seed, tally, sightings);
    }
}

/* What seems buried may only lie under a one-sided roof, and its openness is not 0. */
static bool casts_rays(const struct layer *layer, uint32_t texel)
{
    return layer->lenders[texel] == texel &&
           (layer->kind == LAYER_OPENNESS || !(layer->sheet->texels[texel].flags & TEXEL_BURIED));
}

static void sample_block(void *context, size_t index, int thread)
{
    struct layer *layer = context;
    const struct sheet *sheet = layer->sheet;
    uint32_t added = layer->wanted[index] - layer->done[index];
    if (!added)
        return;
    struct block block = sheet->blocks.items[index];
    struct site sites[FAN_MOST_SITES];
    uint32_t texels[FAN_MOST_SITES];
    struct sightings sightings[FAN_MOST_SITES];
    size_t count = 0, values = response_values(layer->response);
    for (uint32_t i = block.first; i < block.first + block.count; i++) {
        if (casts_rays(layer, i)) {
            texels[count] = i;
            sightings[count] = (struct sightings){.width = sheet->texels[i].width};
            sites[count++] = sheet->sites[i];
        }
    }
    vec3 sums[2][FAN_MOST_SITES * 2];
    for (int half = 0; half < 2; half++)
        memset(sums[half], 0, count * values * sizeof(vec3));
    uint32_t seed = random_mix((uint32_t)sheet->setup->settings->seed,
                               layer->round * 16 + (sheet->corrected_stride ? 8 : 0) + layer->kind);
    for (uint32_t half = 0; half < 2 && half < added; half++)
        cast(layer, sites, count, (added + 1 - half) / 2, pattern_pair_seed(seed, half),
             (struct tally){layer->response, sums[half]}, layer->round ? NULL : sightings, thread);

    float share = (float)added / (float)layer->wanted[index];
    for (size_t i = 0; i < count; i++) {
        for (size_t value = 0; value < values; value++) {
            struct estimates *estimates = &layer->estimates[value][texels[i]];
            estimates->first = v3_lerp(estimates->first, sums[0][i * values + value], share);
            estimates->second =
                v3_lerp(estimates->second, sums[added > 1][i * values + value], share);
        }
        /* Occlusion has no bright outliers to doubt. */
        if (layer->kind == LAYER_OPENNESS)
            layer->estimates[0][texels[i]].nearness = 0.25f;
        if (sightings[i].rays) {
            layer->sightings[texels[i]] = sightings[i];
            layer->estimates[0][texels[i]].nearness = LEAST_NEARNESS + sightings[i].nearness *
                                                                           sightings[i].width /
                                                                           (float)sightings[i].rays;
        }
    }
    layer->done[index] = layer->wanted[index];
}

static void sample(struct layer *layer)
{
    sheet_for_blocks(layer->sheet, sample_block, layer);
    for (size_t value = 0; value < response_values(layer->response); value++)
        for (uint32_t i = 0; i < layer->sheet->count; i++)
            if (layer->lenders[i] != i)
                layer->estimates[value][i] = layer->estimates[value][layer->lenders[i]];
    layer->round++;
}

static bool is_filtered(const struct sheet *sheet)
{
    return sheet->setup->settings->lightmap.denoise != DENOISE_NONE;
}

/* A texel off the chart is lit at the chart's edge, within a texel of a linked neighbour. In a
 * level of small charts such texels are nearly half of all. */
static uint32_t lender_of(const struct sheet *sheet, uint32_t texel)
{
    if (sheet->texels[texel].flags & TEXEL_CENTERED || !is_filtered(sheet))
        return texel;
    struct link across = sheet->links[0][texel], down = sheet->links[1][texel];
    uint32_t near[] = {across.back,
                       across.forth,
                       down.back,
                       down.forth,
                       sheet->links[1][across.back].back,
                       sheet->links[1][across.back].forth,
                       sheet->links[1][across.forth].back,
                       sheet->links[1][across.forth].forth};
    for (size_t i = 0; i < COUNT_OF(near); i++)
        if (sheet->texels[near[i]].flags & TEXEL_CENTERED)
            return near[i];
    return texel;
}

void layer_open(struct layer *layer, const struct sheet *sheet, enum layer_kind kind,
                enum response response)
{
    size_t count = sheet->count, blocks = sheet->blocks.count, casting = 1;
    *layer = (struct layer){.sheet = sheet,
                            .kind = kind,
                            .response = response,
                            .done = mem_alloc(blocks, sizeof(uint32_t)),
                            .wanted = mem_alloc(blocks, sizeof(uint32_t)),
                            .lenders = mem_alloc(count, sizeof(uint32_t)),
                            .sightings = mem_alloc(count, sizeof(struct sightings))};
    for (size_t value = 0; value < response_values(response); value++) {
        layer->estimates[value] = mem_alloc(count, sizeof(struct estimates));
        layer->results[value] = mem_alloc(count, sizeof(vec3));
        if (sheet->corrected_stride)
            layer->priors[value] = mem_alloc(count, sizeof(vec3));
    }
    for (uint32_t i = 0; i < count; i++)
        casting += (layer->lenders[i] = lender_of(sheet, i)) == i;
    int least = (int)sheet->setup->effort->least_rays * (is_filtered(sheet) ? sheet->stride : 8);
    int rays = clampi(SHEET_RAYS / (int)casting & ~1, least, 4 * least);
    if (count > VAST_SHEET && is_filtered(sheet))
        rays = maxi(least / 4 * 2, 2);
    if (sheet->setup->settings->lightmap.samples)
        rays = sheet->setup->settings->lightmap.samples;
    for (size_t i = 0; i < blocks; i++)
        layer->wanted[i] = (uint32_t)rays;
    sample(layer);
}

/* The part that corrects a coarse sheet may be small, but lies on a large one. */
static float busyness_of(const struct sheet *sheet)
{
    bool large = sheet->stride > 1 || sheet->corrected_stride;
    return large ? 0 : 0.8f * maxf(1 - (float)sheet->count / PLAIN_TEXELS, 0);
}

static void filter(struct layer *layer, size_t value, float *variance)
{
    const struct sheet *sheet = layer->sheet;
    /* A step as long as the sheet has nothing more to average. */
    int levels = mini(ilogbf((float)maxi(sheet->width, sheet->height) * 0.7f + 1),
                      sheet->count > WIDE_SHEET ? 6 : 5);
    /* The coarse sheet has all that is wider than its nodes. */
    if (sheet->corrected_stride)
        levels = mini(levels, ilogbf((float)sheet->corrected_stride) + 1);
    struct filter_input input = {.count = sheet->count,
                                 .axes = 2,
                                 .links = {sheet->links[0], sheet->links[1]},
                                 .values = layer->estimates[value],
                                 .levels = is_filtered(sheet) ? levels : 0,
                                 .busyness = busyness_of(sheet),
                                 .priors = layer->priors[value]};
    filter_run(&input, layer->results[value], variance);
}

struct errors {
    const float *other_light;
    float *variance;
    uint32_t *region_sizes;
};

float layer_darkness(const struct layer *layer)
{
    return (layer->kind == LAYER_OPENNESS ? 1 : layer->sheet->setup->typical) / 10;
}

/* The mean relative error of a block. */
static float block_error(const struct layer *layer, const struct errors *errors, size_t index)
{
    const struct sheet *sheet = layer->sheet;
    struct block block = sheet->blocks.items[index];
    float dark = layer_darkness(layer), area = (float)(sheet->stride * sheet->stride);
    bool may_miss = !sheet->corrected_stride &&
                    layer->done[index] < SURE_RAYS * sheet->setup->effort->least_rays;
    float sum = 0, count = 0;
    for (uint32_t i = block.first; i < block.first + block.count; i++) {
        if (!casts_rays(layer, i))
            continue;
        float own = maxf(v3_mean(layer->results[0][i]), 0);
        float scale = 1 / (own + errors->other_light[i] + dark);
        float region = (float)errors->region_sizes[sheet->regions[i]];
        float least = (may_miss ? LEAST_VARIANCE : 0) * own * own /
                      ((float)layer->done[index] * minf(region, FILTERED_TEXELS));
        /* Blotches stand out on a large plain surface, and are lost among small busy ones. */
        float plainness = sqrtf(minf(region * area, PLAIN_TEXELS) / PLAIN_TEXELS);
        sum += sqrtf(maxf(errors->variance[i], least)) * scale * plainness;
        count++;
    }
    return count ? sum / count : 0;
}

/* Gives each block the rays at which one more would not be worth its price. Returns whether any
 * needs more. */
static bool choose_rays(struct layer *layer, const struct errors *errors)
{
    const struct effort *effort = layer->sheet->setup->effort;
    /* Shadow rays cost less than gather rays, and their shadows are looked at. */
    bool cheap = layer->kind == LAYER_AIMED || layer->kind == LAYER_OPENNESS;
    float price = effort->ray_price * (cheap ? 0.7f : 1);
    /* A finer page shows each texel smaller, and gives the filter more of them to average. */
    float fineness = (float)layer->sheet->setup->atlas->size / 1024;
    price *= maxf(sqrtf(2 * fineness * maxf(fineness, 1)), 1);
    /* A ray takes longer the deeper the tree of triangles is. */
    float depth = log2f((float)layer->sheet->setup->plan.world->geometry->triangle_count + 16);
    price *= minf(depth / 16, 1);
    float area = (float)(layer->sheet->stride * layer->sheet->stride);
    price /= area;
    bool more = false;
    for (size_t i = 0; i < layer->sheet->blocks.count; i++) {
        float done = (float)layer->done[i];
        float best = powf(block_error(layer, errors, i) * powf(done, CONVERGENCE) / price,
                          1 / (1 + CONVERGENCE));
        float added = minf(best, minf(done * MOST_GROWTH, (float)effort->most_rays * area)) - done;
        if (!(added > done * 0.7f))
            continue;
        /* Few sizes, so that neighbouring blocks mostly share their strata. */
        int power = 1 << ilogbf(maxf(added, 2));
        layer->wanted[i] += (uint32_t)(added > (float)power * 1.7f    ? 2 * power
                                       : added > (float)power * 1.25f ? (power + power / 2 + 1) & ~1
                                                                      : power);
        more = true;
    }
    return more;
}

void layer_finish(struct layer *layer, const float *other_light)
{
    const struct sheet *sheet = layer->sheet;
    struct errors errors = {other_light, mem_alloc(sheet->count, sizeof(float)),
                            mem_alloc(sheet->count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < sheet->count; i++)
        errors.region_sizes[sheet->regions[i]] += layer->lenders[i] == i;
    filter(layer, 0, errors.variance);
    while (!sheet->setup->settings->lightmap.samples && layer->round < MOST_ROUNDS &&
           choose_rays(layer, &errors)) {
        sample(layer);
        filter(layer, 0, errors.variance);
    }
    if (layer->response == RESPONSE_DIRECTED)
        filter(layer, 1, NULL);
    free(errors.variance);
    free(errors.region_sizes);
}

void layer_close(struct layer *layer)
{
    free(layer->done);
    free(layer->wanted);
    free(layer->lenders);
    free(layer->sightings);
    for (int value = 0; value < 2; value++) {
        free(layer->estimates[value]);
        free(layer->priors[value]);
        free(layer->results[value]);
    }
}

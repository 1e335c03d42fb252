#include "worker/bakes/lightmap/refine.h"

/* Of the light at a node. Interpolation errs by about a quarter of it. */
#define MOST_BEND 0.03f

static bool needs_texels(const struct coarse *coarse, const struct layer *layer,
                         const float *other_light, uint32_t node)
{
    uint8_t flags = coarse->sheet->texels[node].flags;
    if (flags & TEXEL_BURIED && layer->kind != LAYER_OPENNESS)
        return false;
    float seen = v3_mean(layer->results[0][node]) + other_light[node] + layer_darkness(layer);
    return flags & (TEXEL_NEAR_WALL | TEXEL_CROWDED) ||
           coarse_bend(coarse, layer->results[0], node) > MOST_BEND * seen;
}

/* Replaces one of the layer's results. `weights` become how much each texel is refined. */
static void spread(const struct coarse *coarse, struct layer *layer, size_t value,
                   const bool *needy, float *weights)
{
    quad *by_node = mem_resize(NULL, coarse->sheet->count, sizeof *by_node);
    quad *by_texel = mem_resize(NULL, coarse->fine->count, sizeof *by_texel);
    vec3 *results = layer->results[value];
    for (size_t node = 0; node < coarse->sheet->count; node++)
        by_node[node] = (quad){results[node].x, results[node].y, results[node].z, needy[node]};
    coarse_spread(coarse, by_node, by_texel);
    results = layer->results[value] = mem_resize(results, coarse->fine->count, sizeof *results);
    for (size_t i = 0; i < coarse->fine->count; i++) {
        results[i] = (vec3){by_texel[i][0], by_texel[i][1], by_texel[i][2]};
        weights[i] = minf(2 * by_texel[i][3], 1);
    }
    free(by_node);
    free(by_texel);
}

/* Makes a sheet of the texels that have a weight, and returns where each is from. */
static uint32_t *open_part(struct sheet *part, const struct sheet *whole, const float *weights,
                           int stride)
{
    *part = (struct sheet){.setup = whole->setup,
                           .thread = whole->thread,
                           .stride = 1,
                           .corrected_stride = stride,
                           .width = whole->width,
                           .height = whole->height};
    uint32_t *origins = mem_resize(NULL, whole->count, sizeof *origins);
    uint32_t *places = mem_resize(NULL, whole->count, sizeof *places);
    for (size_t index = 0; index < whole->blocks.count; index++) {
        struct block block = whole->blocks.items[index];
        size_t first = part->count;
        for (uint32_t i = block.first; i < block.first + block.count; i++) {
            places[i] = weights[i] > 0 ? (uint32_t)part->count : NO_TEXEL;
            if (weights[i] > 0)
                origins[part->count++] = i;
        }
        sheet_add_to_blocks(part, first, part->count - first);
    }
    part->texels = mem_resize(NULL, part->count, sizeof *part->texels);
    part->sites = mem_resize(NULL, part->count, sizeof *part->sites);
    sheet_unlink(part);
    for (uint32_t i = 0; i < part->count; i++) {
        part->texels[i] = whole->texels[origins[i]];
        part->sites[i] = whole->sites[origins[i]];
        part->regions[i] = 0;
        for (int axis = 0; axis < 2; axis++) {
            uint32_t next = places[whole->links[axis][origins[i]].forth];
            if (next != NO_TEXEL && next != i) {
                part->links[axis][i].forth = next;
                part->links[axis][next].back = i;
            }
        }
    }
    free(places);
    return origins;
}

static void correct(const struct sheet *part, const uint32_t *origins, const float *weights,
                    struct layer *layer, const float *other_light)
{
    size_t values = response_values(layer->response);
    struct layer fine;
    layer_open(&fine, part, layer->kind, layer->response);
    float *others = mem_resize(NULL, part->count, sizeof *others);
    for (size_t i = 0; i < part->count; i++) {
        others[i] = other_light[origins[i]];
        for (size_t value = 0; value < values; value++)
            fine.priors[value][i] = layer->results[value][origins[i]];
    }
    layer_finish(&fine, others);
    for (size_t value = 0; value < values; value++)
        for (size_t i = 0; i < part->count; i++)
            layer->results[value][origins[i]] =
                v3_lerp(fine.priors[value][i], fine.results[value][i], weights[origins[i]]);
    free(others);
    layer_close(&fine);
}

void refine_finish(const struct coarse *coarse, struct layer *layer, const float *other_light)
{
    if (!coarse->nodes) {
        layer_finish(layer, other_light);
        return;
    }
    float *means = coarse_means(coarse, other_light);
    layer_finish(layer, means);
    bool *needy = mem_resize(NULL, coarse->sheet->count, sizeof *needy), any = false;
    for (uint32_t node = 0; node < coarse->sheet->count; node++)
        any |= needy[node] = needs_texels(coarse, layer, means, node);
    float *weights = mem_resize(NULL, coarse->fine->count, sizeof *weights);
    for (size_t value = 0; value < response_values(layer->response); value++)
        spread(coarse, layer, value, needy, weights);
    if (any) {
        struct sheet part;
        uint32_t *origins = open_part(&part, coarse->fine, weights, coarse->sheet->stride);
        correct(&part, origins, weights, layer, other_light);
        free(origins);
        sheet_close(&part);
    }
    free(weights);
    free(needy);
    free(means);
}

#include "worker/light/tree.h"

#include "common/memory.h"

/* What a node knows of each of its halves. */
enum {
    CENTER,
    FACING = CENTER + 3,
    RADIUS = FACING + 3,
    POWER,
    NEAREST_SQUARED,
    FARTHEST_SQUARED,
    FACTS
};

/* Splits n lights into the first n / 2 and the rest, and describes both halves. It is followed by
 * the n / 2 - 1 nodes of the first half, then those of the second. */
struct tree_node {
    float halves[2][FACTS];
};

static int compare_along(const void *a, const void *b, void *axis)
{
    const struct tree_light *first = a, *second = b;
    float x = v3_axis(first->center, *(int *)axis), y = v3_axis(second->center, *(int *)axis);
    if (x != y)
        return x < y ? -1 : 1;
    return first->id < second->id ? -1 : first->id > second->id;
}

static struct tree_light sum_of(const struct tree_light *lights, size_t count, int *longest_axis)
{
    struct box box = box_empty();
    struct tree_light sum = {.plateau = INFINITY};
    for (size_t i = 0; i < count; i++) {
        box = box_grow(box, lights[i].center);
        sum.power += lights[i].power;
        sum.range = maxf(sum.range, lights[i].range);
        sum.plateau = minf(sum.plateau, lights[i].plateau);
    }
    sum.center = v3_lerp(box.min, box.max, 0.5f);
    for (size_t i = 0; i < count; i++)
        sum.radius =
            maxf(sum.radius, v3_length(v3_sub(lights[i].center, sum.center)) + lights[i].radius);
    vec3 size = box_size(box);
    *longest_axis = size.x == v3_largest(size) ? 0 : size.y == v3_largest(size) ? 1 : 2;
    return sum;
}

static void describe(float *facts, const struct tree_light *light)
{
    for (int axis = 0; axis < 3; axis++) {
        facts[CENTER + axis] = v3_axis(light->center, axis);
        facts[FACING + axis] = v3_axis(light->facing, axis);
    }
    float nearest = maxf(maxf(light->radius / 2, light->plateau), 1e-10f);
    facts[RADIUS] = light->radius;
    facts[POWER] = light->power;
    facts[NEAREST_SQUARED] = nearest * nearest;
    facts[FARTHEST_SQUARED] = (light->range + light->radius) * (light->range + light->radius);
}

/* Returns the lights as one. */
static struct tree_light build(struct tree_node *node, struct tree_light *lights, size_t count)
{
    if (count == 1)
        return lights[0];
    int axis;
    struct tree_light sum = sum_of(lights, count, &axis);
    qsort_r(lights, count, sizeof *lights, compare_along, &axis);
    size_t half = count / 2;
    struct tree_light first = build(node + 1, lights, half),
                      second = build(node + half, lights + half, count - half);
    describe(node->halves[0], &first);
    describe(node->halves[1], &second);
    return sum;
}

void tree_build(struct tree *tree, struct tree_light *lights, size_t count)
{
    *tree = (struct tree){mem_alloc(count, sizeof *tree->nodes),
                          mem_alloc(count, sizeof *tree->ids), count};
    if (count)
        build(tree->nodes, lights, count);
    for (size_t rank = 0; rank < count; rank++)
        tree->ids[rank] = lights[rank].id;
}

void tree_clear(struct tree *tree)
{
    free(tree->nodes);
    free(tree->ids);
    *tree = (struct tree){0};
}

/* `facts` are `step` apart. */
INLINED float weight_of(const float *facts, size_t step, vec3 position, vec3 normal)
{
    vec3 center = {facts[CENTER * step], facts[(CENTER + 1) * step], facts[(CENTER + 2) * step]};
    vec3 facing = {facts[FACING * step], facts[(FACING + 1) * step], facts[(FACING + 2) * step]};
    vec3 to = v3_sub(center, position);
    float squared = v3_dot(to, to), least_cosine = v3_dot(normal, normal) > 0 ? 0 : 1;
    float cosine =
        clampf((v3_dot(to, normal) + facts[RADIUS * step]) / sqrtf(squared), least_cosine, 1);
    float reaches =
        (float)((squared <= facts[FARTHEST_SQUARED * step]) & (v3_dot(to, facing) <= 0));
    return reaches * facts[POWER * step] * cosine / maxf(squared, facts[NEAREST_SQUARED * step]);
}

/* The chance of going on to the first half; NAN if neither half matters. */
INLINED float first_share(const float *halves, size_t step, vec3 position, vec3 normal)
{
    float first = weight_of(halves, step, position, normal);
    return first / (first + weight_of(halves + FACTS * step, step, position, normal));
}

/* All receivers go down the tree together, a level at a time. */
struct descent {
    int32_t node[FAN_MOST_SITES], rank[FAN_MOST_SITES], left[FAN_MOST_SITES];
};

/* `halves` are one node's if `shared`, and otherwise an array of each fact by receiver. */
INLINED void descend(struct descent *restrict descent, const float *restrict halves, bool shared,
                     const struct receivers *restrict receivers, struct picks *restrict picks)
{
    for (size_t i = 0; i < receivers->count; i++) {
        float share = first_share(shared ? halves : halves + i, shared ? 1 : FAN_MOST_SITES,
                                  site_get(receivers->position, i), site_get(receivers->normal, i));
        /* One that has come to a single light stays there. Flags are arithmetic, not branches. */
        int32_t left = descent->left[i], half = left >> 1, moves = -(left > 1);
        float stays = (float)(1 + moves), found = share >= 0 ? 1 : stays;
        share = maxf(share, stays);
        int32_t skips = -(picks->random[i] >= share);
        float second = (float)-skips, taken = fabsf(second - share);
        picks->random[i] = minf((picks->random[i] - second * share) / taken, 0x1.fffffep-1f);
        picks->chance[i] *= taken * found;
        descent->node[i] += moves & (1 + (skips & (half - 1)));
        descent->rank[i] += skips & half;
        descent->left[i] = half + (skips & left & 1);
    }
}

WIDE_KERNEL void tree_pick(const struct tree *tree, const struct receivers *receivers,
                           const float *randoms, struct picks *picks)
{
    struct descent descent;
    size_t count = receivers->count;
    for (size_t i = 0; i < count; i++) {
        descent.node[i] = descent.rank[i] = 0;
        descent.left[i] = (int32_t)tree->light_count;
        picks->chance[i] = 1;
        picks->random[i] = randoms[i];
    }
    for (size_t most = tree->light_count; count && most > 1; most = (most + 1) / 2) {
        int32_t differing = 0;
        for (size_t i = 0; i < count; i++)
            differing |= descent.node[i] ^ descent.node[0];
        if (!differing) {
            descend(&descent, (const float *)&tree->nodes[descent.node[0]], true, receivers, picks);
            continue;
        }
        float halves[2 * FACTS][FAN_MOST_SITES];
        for (size_t i = 0; i < count; i++)
#pragma GCC unroll 20
            for (size_t fact = 0; fact < 2 * (size_t)FACTS; fact++)
                halves[fact][i] = tree->nodes[descent.node[i]].halves[fact / FACTS][fact % FACTS];
        descend(&descent, (const float *)halves, false, receivers, picks);
    }
    for (size_t i = 0; i < count; i++)
        picks->id[i] = tree->ids[descent.rank[i]];
}

float tree_chance(const struct tree *tree, const vec3 *position, const vec3 *normal, size_t rank)
{
    const struct tree_node *node = tree->nodes;
    float chance = 1;
    for (size_t count = tree->light_count; count > 1;) {
        size_t half = count / 2;
        float share = first_share((const float *)node, 1, *position, *normal);
        if (isnan(share))
            return 0;
        bool first = rank < half;
        chance *= first ? share : 1 - share;
        node += first ? 1 : half;
        count = first ? half : count - half;
        rank -= first ? 0 : half;
    }
    return chance;
}

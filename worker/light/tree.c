#include "worker/light/tree.h"

#include "common/memory.h"

/* A node over n lights is followed by the nodes of its first n / 2, then those of the rest. */
struct tree_node {
    struct tree_light sum;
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

static void build(struct tree_node *node, struct tree_light *lights, size_t count)
{
    if (count == 1) {
        node->sum = lights[0];
        return;
    }
    int axis;
    node->sum = sum_of(lights, count, &axis);
    qsort_r(lights, count, sizeof *lights, compare_along, &axis);
    size_t half = count / 2;
    build(node + 1, lights, half);
    build(node + 2 * half, lights + half, count - half);
}

void tree_build(struct tree *tree, struct tree_light *lights, size_t count)
{
    tree->light_count = count;
    tree->nodes = mem_alloc(2 * count, sizeof *tree->nodes);
    if (count)
        build(tree->nodes, lights, count);
}

void tree_clear(struct tree *tree)
{
    free(tree->nodes);
    *tree = (struct tree){0};
}

INLINED float importance(const struct tree_light *light, vec3 position, vec3 normal)
{
    vec3 to = v3_sub(light->center, position);
    float squared = v3_dot(to, to), distance = sqrtf(squared);
    if (distance - light->radius > light->range || v3_dot(to, light->facing) > 0)
        return 0;
    float cosine = 1;
    if (v3_dot(normal, normal) > 0)
        cosine = clampf((v3_dot(to, normal) + light->radius) / distance, 0, 1);
    float nearest = maxf(light->radius * 0.5f, light->plateau);
    return light->power * cosine / maxf(maxf(squared, nearest * nearest), 1e-20f);
}

/* The chance of going on to the first half; NAN if neither half matters. */
INLINED float first_share(const struct tree_node *node, size_t half, vec3 position, vec3 normal)
{
    float first = importance(&node[1].sum, position, normal);
    return first / (first + importance(&node[2 * half].sum, position, normal));
}

float tree_pick(const struct tree *tree, vec3 position, vec3 normal, float *random, uint32_t *id)
{
    if (!tree->light_count)
        return 0;
    const struct tree_node *node = tree->nodes;
    float chance = 1;
    for (size_t count = tree->light_count; count > 1;) {
        size_t half = count / 2;
        float share = first_share(node, half, position, normal);
        if (isnan(share))
            return 0;
        bool first = *random < share;
        float taken = first ? share : 1 - share;
        *random = minf((first ? *random : *random - share) / taken, 0x1.fffffep-1f);
        chance *= taken;
        node += first ? 1 : 2 * half;
        count = first ? half : count - half;
    }
    *id = node->sum.id;
    return chance;
}

float tree_chance(const struct tree *tree, vec3 position, vec3 normal, size_t rank)
{
    const struct tree_node *node = tree->nodes;
    float chance = 1;
    for (size_t count = tree->light_count; count > 1;) {
        size_t half = count / 2;
        float share = first_share(node, half, position, normal);
        if (isnan(share))
            return 0;
        bool first = rank < half;
        chance *= first ? share : 1 - share;
        node += first ? 1 : 2 * half;
        count = first ? half : count - half;
        rank -= first ? 0 : half;
    }
    return chance;
}

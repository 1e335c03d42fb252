#include "worker/light/tree.h"

#include "common/memory.h"

typedef float pair __attribute__((vector_size(2 * sizeof(float))));

/* Splits n lights into the first n / 2 and the rest, and describes both halves. It is followed by
 * the n / 2 - 1 nodes of the first half, then those of the second. */
struct tree_node {
    pair center[3], facing[3];
    pair radius, power, nearest_squared, farthest_squared;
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

static void describe(struct tree_node *node, int side, const struct tree_light *light)
{
    for (int axis = 0; axis < 3; axis++) {
        node->center[axis][side] = v3_axis(light->center, axis);
        node->facing[axis][side] = v3_axis(light->facing, axis);
    }
    float nearest = maxf(maxf(light->radius / 2, light->plateau), 1e-10f);
    node->radius[side] = light->radius;
    node->power[side] = light->power;
    node->nearest_squared[side] = nearest * nearest;
    node->farthest_squared[side] = (light->range + light->radius) * (light->range + light->radius);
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
    describe(node, 0, &first);
    describe(node, 1, &second);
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

/* The chance of going on to the first half; NAN if neither half matters. */
INLINED float first_share(const struct tree_node *node, const vec3 *position, const vec3 *normal)
{
    const pair *c = node->center, *f = node->facing;
    pair x = c[0] - position->x, y = c[1] - position->y, z = c[2] - position->z;
    pair squared = x * x + y * y + z * z, behind = x * f[0] + y * f[1] + z * f[2];
    pair height = x * normal->x + y * normal->y + z * normal->z + node->radius;
    float least_cosine = v3_dot(*normal, *normal) > 0 ? 0 : 1, weights[2];
    for (int i = 0; i < 2; i++) {
        float cosine = clampf(height[i] / sqrtf(squared[i]), least_cosine, 1);
        float reaches = (float)((squared[i] <= node->farthest_squared[i]) & (behind[i] <= 0));
        weights[i] = reaches * node->power[i] * cosine / maxf(squared[i], node->nearest_squared[i]);
    }
    return weights[0] / (weights[0] + weights[1]);
}

struct pick tree_pick(const struct tree *tree, const vec3 *position, const vec3 *normal,
                      float random)
{
    const struct tree_node *node = tree->nodes;
    float chance = tree->light_count ? 1 : 0;
    size_t rank = 0;
    for (size_t count = tree->light_count; count > 1;) {
        size_t half = count / 2;
        float share = first_share(node, position, normal);
        if (isnan(share))
            return (struct pick){0};
        /* Arithmetic, as a branch on a random number cannot be predicted. */
        size_t second = random >= share;
        float taken = fabsf((float)(int)second - share);
        random = minf((random - (float)(int)second * share) / taken, 0x1.fffffep-1f);
        chance *= taken;
        node += 1 + second * (half - 1);
        rank += second * half;
        count = half + second * (count % 2);
    }
    return (struct pick){chance, random, chance > 0 ? tree->ids[rank] : 0};
}

float tree_chance(const struct tree *tree, const vec3 *position, const vec3 *normal, size_t rank)
{
    const struct tree_node *node = tree->nodes;
    float chance = 1;
    for (size_t count = tree->light_count; count > 1;) {
        size_t half = count / 2;
        float share = first_share(node, position, normal);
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

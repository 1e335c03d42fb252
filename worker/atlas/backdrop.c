/* Keeps a huge ground plane or sky box from taking the page that a level needs. */
#include "worker/atlas/plan.h"

/* A backdrop has at least this many square metres, in coarse triangles. It has far more area than
 * all that is smaller than it, and reaches far beyond. */
#define LEAST_AREA 1e4
#define LEAST_TRIANGLE_AREA 2
#define AREA_RATIO 8
#define EXTENT_RATIO 3

/* Backdrops give way until the rest has this many texels per metre, or this share of the page. */
#define ENOUGH_DENSITY 16
#define ENOUGH_SHARE 0.75

/* A connected part of a mesh, or a whole instance if it is placed as one. */
struct body {
    float area, *weight;
    uint32_t instance, triangle_count;
    struct box box;
};

struct bodies {
    ARRAY(struct body) large;
    double rest; /* the area of all others */
    struct box rest_box;
    double square_meter; /* in the scene's units */
};

static void add_to_rest(struct bodies *bodies, const struct body *body, float density)
{
    bodies->rest += (double)body->area * density * density;
    bodies->rest_box = box_around(bodies->rest_box, body->box);
}

/* `triangles` lists the body's triangles within its instance; NULL stands for all. */
static void add_body(struct bodies *bodies, const struct geometry *geometry, struct body body,
                     const uint32_t *triangles)
{
    const struct instance *instance = &geometry->instances[body.instance];
    body.box = box_empty();
    for (uint32_t i = 0; i < body.triangle_count; i++) {
        size_t t = instance->first_triangle + (triangles ? triangles[i] : i);
        for (int k = 0; k < 3; k++)
            body.box = box_grow(body.box, geometry->positions[geometry->triangles[t].corners[k]]);
    }
    /* A density that the user chose stands. */
    if (instance->density == 1 && body.area >= LEAST_AREA * bodies->square_meter &&
        body.area >= LEAST_TRIANGLE_AREA * bodies->square_meter * (double)body.triangle_count)
        ARRAY_PUSH(bodies->large, body);
    else if (body.area > 0)
        add_to_rest(bodies, &body, instance->density);
}

static struct bodies find_bodies(struct plan *plan, double square_meter)
{
    const struct draft *draft = plan->draft;
    struct bodies bodies = {.rest_box = box_empty(), .square_meter = square_meter};
    for (size_t m = 0; m < draft->meshes.count; m++) {
        const struct mesh *mesh = &draft->meshes.items[m];
        struct surface *surface = &plan->sheets[m].unwrapping.surface;
        for (size_t i = 0; i < mesh->instance_count && !mesh_is_loose(mesh); i++) {
            struct body body = {.area = draft->areas[mesh->instances[i]],
                                .weight = &plan->weights[mesh->instances[i]],
                                .instance = mesh->instances[i],
                                .triangle_count = mesh->model->triangle_count};
            add_body(&bodies, draft->geometry, body, NULL);
        }
        for (size_t p = 0; p < surface->parts.count && mesh_is_loose(mesh); p++) {
            struct part *part = &surface->parts.items[p];
            struct body body = {.area = part->area,
                                .weight = &part->weight,
                                .instance = mesh->instances[0],
                                .triangle_count = part->count};
            add_body(&bodies, draft->geometry, body, surface->order + part->first);
        }
    }
    return bodies;
}

static bool dwarfs_the_rest(const struct body *body, const struct bodies *bodies)
{
    return bodies->rest > 0 && body->area >= AREA_RATIO * bodies->rest &&
           v3_largest(box_size(body->box)) >= EXTENT_RATIO * v3_largest(box_size(bodies->rest_box));
}

static int compare_bodies(const void *left, const void *right)
{
    const struct body *a = left, *b = right;
    if (a->area != b->area)
        return a->area < b->area ? 1 : -1;
    return (a->instance > b->instance) - (a->instance < b->instance);
}

void backdrop_limit(struct plan *plan)
{
    double meter = settings_meter(plan->draft->settings), square_meter = meter * meter;
    if (plan_area(plan) < LEAST_AREA * square_meter)
        return;
    struct bodies bodies = find_bodies(plan, square_meter);
    struct body *large = bodies.large.items;
    size_t count = bodies.large.count;
    if (!count)
        return;
    qsort(large, count, sizeof *large, compare_bodies);
    while (count && !dwarfs_the_rest(&large[count - 1], &bodies))
        add_to_rest(&bodies, &large[--count], 1);

    double affordable =
        EXPECTED_FILL * plan_page_cells(plan) * square_meter / (ENOUGH_DENSITY * ENOUGH_DENSITY);
    double allowed = fmax(bodies.rest * (1 / ENOUGH_SHARE - 1), affordable - bodies.rest);
    const struct geometry *geometry = plan->draft->geometry;
    struct names names = {0};
    for (size_t i = 0; i < count; i++) {
        float weight = sqrt(allowed / (double)count / large[i].area);
        if (weight > 0.7f)
            continue;
        *large[i].weight = weight;
        char remark[40];
        snprintf(remark, sizeof remark, "%.2g times the density", weight);
        if (i == 0 || large[i].instance != large[i - 1].instance)
            names_add_instance(&names, geometry, &geometry->instances[large[i].instance], remark);
    }
    if (names.count)
        report_warn(
            plan->draft->report,
            "Very large surfaces would have taken nearly all of the lightmap, and get fewer "
            "texels per metre than the rest: %s. To choose yourself, give them a density "
            "or set lightmap.texels_per_meter.",
            names.text);
    free(large);
}

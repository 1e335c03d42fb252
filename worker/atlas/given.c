#include "worker/atlas/given.h"

#include "worker/atlas/sets.h"

#include <string.h>

/* A triangle with less than this share of the mean UV area per square metre is collapsed. */
#define COLLAPSED 1e-6

/* Overlap is measured at the points of a lattice. It is turned so that no row or column runs along
 * an edge of an upright chart, where a thin overlap would be missed or counted whole. */
#define LATTICE_COS 0.98480775f
#define LATTICE_SIN 0.17364818f

/* The rows of the lattice that a scene's triangles may cross, in all and each. */
#define SCENE_ROWS 2e6
#define TRIANGLE_ROWS 16

struct lattice {
    int side, words; /* points and words in a row */
    vec2 centre, scale;
    uint64_t *once, *twice; /* a bit for each point that so many triangles cover */
    bool overlapped;
};

/* How a set of triangles lies in UV. */
struct spread {
    struct box box;
    size_t triangle_count;
    double widths, heights; /* summed over the triangles */
};

struct tally {
    size_t points, shared;
};

static inline float uv_area(const struct geometry *geometry, size_t triangle)
{
    const uint32_t *corners = geometry->triangles[triangle].corners;
    vec2 a = geometry->uv2[corners[0]], b = geometry->uv2[corners[1]];
    float area = fabsf(v2_cross(v2_sub(b, a), v2_sub(geometry->uv2[corners[2]], a))) / 2;
    return minf(area, FLT_MAX);
}

/* A finer lattice is better, but the triangles must not cross many more rows than `rows`, as they
 * would if thousands of them each spanned the whole box. */
static struct lattice lattice_new(const struct spread *spread, double rows)
{
    struct box box = spread->box;
    double spans = spread->widths / box_size(box).x + spread->heights / box_size(box).y;
    float side = clampf(2 * sqrt((double)spread->triangle_count), 512, 4096);
    struct lattice lattice = {.words = (int)clampf(2 * rows / spans, 64, side) / 64};
    lattice.side = lattice.words * 64;
    float reach = (lattice.side / 2.0f - 1) / (LATTICE_COS + LATTICE_SIN);
    vec3 half = v3_sub(v3_scale(box.max, 0.5f), v3_scale(box.min, 0.5f));
    lattice.centre = (vec2){box.min.x + half.x, box.min.y + half.y};
    lattice.scale = (vec2){reach / maxf(half.x, 1e-20f), reach / maxf(half.y, 1e-20f)};
    lattice.once = mem_alloc((size_t)lattice.side * lattice.words, 2 * sizeof *lattice.once);
    lattice.twice = lattice.once + (size_t)lattice.side * lattice.words;
    return lattice;
}

static vec2 lattice_point(const struct lattice *lattice, vec2 uv)
{
    float x = (uv.x - lattice->centre.x) * lattice->scale.x;
    float y = (uv.y - lattice->centre.y) * lattice->scale.y;
    float middle = lattice->side / 2.0f - 0.3f, last = lattice->side - 1;
    return (vec2){clampf(middle + x * LATTICE_COS - y * LATTICE_SIN, 0, last),
                  clampf(middle + x * LATTICE_SIN + y * LATTICE_COS, 0, last)};
}

/* Marks a row's points from `begin` to before `end`, or with a tally only counts them. */
static void visit_span(struct lattice *lattice, int row, int begin, int end, struct tally *tally)
{
    for (int x = begin; x < end; x = (x | 63) + 1) {
        size_t word = (size_t)row * lattice->words + x / 64;
        int count = mini(end, (x | 63) + 1) - x;
        uint64_t bits = UINT64_MAX >> (64 - count) << (x & 63);
        if (tally) {
            tally->points += count;
            if (bits & lattice->twice[word])
                tally->shared += __builtin_popcountll(bits & lattice->twice[word]);
        } else {
            if (bits & lattice->once[word]) {
                lattice->twice[word] |= bits & lattice->once[word];
                lattice->overlapped = true;
            }
            lattice->once[word] |= bits;
        }
    }
}

/* Neighbours compute their common edge alike, so each point on it goes to just one of them. */
static int first_point_past(vec2 top, vec2 bottom, int row)
{
    return (int)(top.x + (bottom.x - top.x) * ((row - top.y) / (bottom.y - top.y))) + 1;
}

static void visit_triangle(struct lattice *lattice, const struct geometry *geometry,
                           size_t triangle, struct tally *tally)
{
    vec2 p[3];
    for (int k = 0; k < 3; k++) {
        vec2 point =
            lattice_point(lattice, geometry->uv2[geometry->triangles[triangle].corners[k]]);
        int at = k;
        for (; at > 0 && p[at - 1].y > point.y; at--)
            p[at] = p[at - 1];
        p[at] = point;
    }
    for (int row = (int)p[0].y + 1; row <= (int)p[2].y; row++) {
        int side = row > (int)p[1].y;
        int a = first_point_past(p[0], p[2], row), b = first_point_past(p[side], p[side + 1], row);
        visit_span(lattice, row, mini(a, b), maxi(a, b), tally);
    }
}

/* Fills in the areas and `outside`. */
static void measure(const struct geometry *geometry, const struct instance *instance,
                    struct faults *faults, struct spread *spread)
{
    struct box box = box_empty();
    *faults = (struct faults){0};
    for (size_t t = instance->first_triangle, end = t + instance->triangle_count; t < end; t++) {
        float area = geometry_area(geometry, t);
        if (!(area > 0))
            continue;
        faults->world_area += area;
        faults->uv_area += uv_area(geometry, t);
        struct box own = box_empty();
        for (int k = 0; k < 3; k++) {
            vec2 uv = geometry->uv2[geometry->triangles[t].corners[k]];
            own = box_grow(own, (vec3){uv.x, uv.y, 0});
        }
        spread->widths += box_size(own).x;
        spread->heights += box_size(own).y;
        box = box_around(box, own);
    }
    faults->outside = maxf(maxf(-box.min.x, -box.min.y), maxf(maxf(box.max.x, box.max.y) - 1, 0));
    spread->box = box_around(spread->box, box);
    spread->triangle_count += instance->triangle_count;
}

static void cover(struct lattice *lattice, const struct geometry *geometry,
                  const struct instance *instance, struct faults *faults)
{
    double least = COLLAPSED * faults->uv_area / faults->world_area;
    for (size_t t = instance->first_triangle, end = t + instance->triangle_count; t < end; t++) {
        float area = geometry_area(geometry, t);
        if (uv_area(geometry, t) <= least * area)
            faults->world_collapsed += area;
        else if (area > 0)
            visit_triangle(lattice, geometry, t, NULL);
    }
}

static void count_overlap(struct lattice *lattice, const struct geometry *geometry,
                          const struct instance *instance, struct faults *faults)
{
    for (size_t t = instance->first_triangle, end = t + instance->triangle_count; t < end; t++) {
        struct tally tally = {0};
        visit_triangle(lattice, geometry, t, &tally);
        if (!tally.shared)
            continue;
        double share = (double)tally.shared / (double)tally.points;
        faults->world_overlapped += share * geometry_area(geometry, t);
        faults->uv_overlapped += share * uv_area(geometry, t);
    }
}

void given_check(const struct geometry *geometry, const uint32_t *instances, size_t count,
                 size_t checks, struct faults *faults)
{
    struct spread spread = {.box = box_empty()};
    for (size_t i = 0; i < count; i++)
        measure(geometry, &geometry->instances[instances[i]], &faults[i], &spread);
    struct lattice lattice = lattice_new(
        &spread, SCENE_ROWS / (double)checks + TRIANGLE_ROWS * (double)spread.triangle_count);
    for (size_t i = 0; i < count; i++)
        cover(&lattice, geometry, &geometry->instances[instances[i]], &faults[i]);
    for (size_t i = 0; i < count && lattice.overlapped; i++)
        count_overlap(&lattice, geometry, &geometry->instances[instances[i]], &faults[i]);
    free(lattice.once);
}

struct faults faults_sum(const struct faults *faults, size_t count)
{
    struct faults sum = {0};
    for (size_t i = 0; i < count; i++) {
        sum.outside = maxf(sum.outside, faults[i].outside);
        sum.world_area += faults[i].world_area;
        sum.world_overlapped += faults[i].world_overlapped;
        sum.world_collapsed += faults[i].world_collapsed;
        sum.uv_area += faults[i].uv_area;
        sum.uv_overlapped += faults[i].uv_overlapped;
    }
    return sum;
}

double faults_share(struct faults faults)
{
    return fmax((faults.world_overlapped + faults.world_collapsed) / faults.world_area,
                faults.uv_area > 0 ? faults.uv_overlapped / faults.uv_area : 1);
}

bool faults_are_slight(struct faults faults)
{
    return faults_share(faults) < SLIGHT_SHARE;
}

struct given_charts given_charts(const struct geometry *geometry, const struct instance *instance)
{
    enum {
        WIDTH = 5
    };
    uint32_t base = instance->first_vertex;
    uint32_t *keys = mem_alloc(instance->vertex_count, WIDTH * sizeof *keys);
    for (size_t v = 0; v < instance->vertex_count; v++) {
        /* Adding 0 turns -0 into 0. */
        vec3 p = v3_add(geometry->positions[base + v], v3_splat(0));
        vec2 uv = v2_add(geometry->uv2[base + v], (vec2){0, 0});
        memcpy(keys + v * WIDTH, (float[WIDTH]){p.x, p.y, p.z, uv.x, uv.y}, WIDTH * sizeof *keys);
    }
    uint32_t *sets = sets_of_equal(keys, instance->vertex_count, WIDTH);
    free(keys);

    const struct triangle *triangles = geometry->triangles + instance->first_triangle;
    for (size_t t = 0; t < instance->triangle_count; t++)
        if (geometry_area(geometry, instance->first_triangle + t) > 0)
            for (int k = 1; k < 3; k++)
                sets_join(sets, triangles[t].corners[0] - base, triangles[t].corners[k] - base);

    struct given_charts charts = {0, mem_alloc(instance->triangle_count, sizeof(uint32_t))};
    uint32_t *numbers = mem_alloc(instance->vertex_count, sizeof *numbers); /* from 1 */
    for (size_t t = 0; t < instance->triangle_count; t++) {
        uint32_t *number = &numbers[sets_root(sets, triangles[t].corners[0] - base)];
        if (!*number)
            *number = ++charts.count;
        charts.of_triangle[t] = *number - 1;
    }
    free(numbers);
    free(sets);
    return charts;
}

void given_place(struct draft *draft, uint32_t instance, struct given_charts charts,
                 uint32_t first_chart, vec2 scale, vec2 bias)
{
    const struct geometry *geometry = draft->geometry;
    size_t first = geometry->instances[instance].first_triangle;
    draft->placements[instance] = (struct placement){PLACEMENT_KEPT, scale, bias};
    for (size_t t = 0; t < geometry->instances[instance].triangle_count; t++) {
        draft->chart_of_triangle[first + t] = first_chart + charts.of_triangle[t];
        for (int k = 0; k < 3; k++) {
            vec2 uv = geometry->uv2[geometry->triangles[first + t].corners[k]];
            draft->uvs[first + t].corners[k] = placement_apply(&draft->placements[instance], uv);
        }
    }
}

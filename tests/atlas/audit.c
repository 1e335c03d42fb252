#include "tests/atlas/audit.h"

#include "tests/input/job.h"

/* Check's own assertions write to a pipe each time, which is too slow for every triangle. */
#define REQUIRE(condition, ...)        \
    do {                               \
        if (!(condition))              \
            ck_abort_msg(__VA_ARGS__); \
    } while (0)

/* In texels: triangles that meet may overlap by this much through rounding. */
#define ROUNDING 0.01

struct flat {
    double x[3], y[3], min_x, max_x, min_y, max_y;
    uint32_t triangle, chart, instance, page;
    bool kept;
};

struct outcome outcome_new(const struct geometry *geometry, const char *json, int threads)
{
    char *text = mem_format("{'lightmap': %s}", json);
    struct job job = JOB(text, text_file("unused.gltf", "{}"));
    struct outcome outcome = {.margin = job.settings.lightmap.margin};
    struct pool *pool = pool_new(threads);

    outcome.built =
        atlas_build(geometry, &job.settings, pool, &outcome.blob, &outcome.report, &outcome.error);
    if (outcome.built)
        ck_assert(atlas_view(buffer_bytes(outcome.blob), &outcome.atlas, &outcome.error));
    pool_free(pool);
    job_close(&job);
    free(text);
    return outcome;
}

void outcome_free(struct outcome *outcome)
{
    report_clear(&outcome->report);
    free(outcome->blob.data);
}

bool outcome_warns(const struct outcome *outcome, const char *text)
{
    return any_holds(outcome->report.warnings, text);
}

double texel_area(const struct atlas *atlas, size_t triangle)
{
    const vec2 *uv = atlas->uvs[triangle].corners;
    double bx = (double)uv[1].x - uv[0].x, by = (double)uv[1].y - uv[0].y;
    double cx = (double)uv[2].x - uv[0].x, cy = (double)uv[2].y - uv[0].y;
    return (by * cx - bx * cy) / 2 * atlas->size * atlas->size;
}

double instance_density(const struct geometry *geometry, const struct atlas *atlas, size_t instance)
{
    double texels = 0, area = 0;
    for (size_t i = 0; i < geometry->instances[instance].triangle_count; i++) {
        texels += fabs(texel_area(atlas, geometry->instances[instance].first_triangle + i));
        area += geometry_area(geometry, geometry->instances[instance].first_triangle + i);
    }
    return sqrt(texels / area);
}

double even_share(const struct geometry *geometry, const struct atlas *atlas, double factor)
{
    double even = 0, all = 0;
    for (size_t t = 0; t < geometry->triangle_count; t++) {
        if (atlas->chart_of_triangle[t] == NO_CHART)
            continue;
        double area = geometry_area(geometry, t);
        double ratio = sqrt(fabs(texel_area(atlas, t)) / area) / atlas->texels_per_meter;
        even += ratio < factor && ratio * factor > 1 ? area : 0;
        all += area;
    }
    return even / all;
}

static void audit_lists(const struct geometry *geometry, const struct atlas *atlas)
{
    size_t listed = 0, charted = 0;
    for (size_t c = 0; c < atlas->chart_count; c++) {
        const struct chart *chart = &atlas->charts[c];
        const struct instance *instance = &geometry->instances[chart->instance];
        REQUIRE(chart->count && chart->first == listed, "chart %zu is out of place", c);
        REQUIRE(chart->page - (c ? chart[-1].page : 0) <= 1, "chart %zu is out of order", c);
        for (; listed < chart->first + chart->count; listed++) {
            uint32_t t = atlas->chart_triangles[listed];
            REQUIRE(atlas->chart_of_triangle[t] == c &&
                        t - instance->first_triangle < instance->triangle_count,
                    "triangle %u is in the wrong chart", t);
        }
    }
    ck_assert_uint_eq(atlas->charts[atlas->chart_count - 1].page + 1, atlas->page_count);
    for (size_t i = 0; i < geometry->instance_count; i++)
        for (size_t n = 0; n < geometry->instances[i].triangle_count; n++) {
            size_t t = geometry->instances[i].first_triangle + n;
            bool wanted =
                atlas->placements[i].kind != PLACEMENT_NONE && geometry_area(geometry, t) > 0;
            REQUIRE(wanted == (atlas->chart_of_triangle[t] != NO_CHART), "triangle %zu", t);
            charted += wanted;
        }
    ck_assert_uint_eq(listed, charted);
}

/* The UV of a corner, numbered as in the file, before the instance's scale and bias. */
static vec2 mesh_uv(const struct geometry *geometry, const struct atlas *atlas, size_t i,
                    size_t corner)
{
    const struct instance *instance = &geometry->instances[i];
    const struct placement *placement = &atlas->placements[i];
    size_t k = instance->flags & INSTANCE_MIRRORED ? (3 - corner % 3) % 3 : corner % 3;
    vec2 uv = v2_sub(atlas->uvs[instance->first_triangle + corner / 3].corners[k], placement->bias);
    return (vec2){uv.x / placement->scale.x, uv.y / placement->scale.y};
}

static void audit_placements(const struct geometry *geometry, const struct atlas *atlas)
{
    size_t *firsts = mem_alloc(geometry->mesh_count, sizeof *firsts); /* instances plus 1 */
    for (size_t i = 0; i < geometry->instance_count; i++) {
        const struct instance *instance = &geometry->instances[i];
        if (atlas->placements[i].kind == PLACEMENT_NONE)
            continue;
        if (!firsts[instance->mesh])
            firsts[instance->mesh] = i + 1;
        size_t first = firsts[instance->mesh] - 1;
        REQUIRE(atlas->placements[i].kind == atlas->placements[first].kind, "instance %zu", i);
        for (size_t corner = 0; corner < 3 * (size_t)instance->triangle_count; corner++) {
            size_t t = instance->first_triangle + corner / 3;
            if (atlas->chart_of_triangle[t] == NO_CHART)
                continue;
            vec2 expected = mesh_uv(geometry, atlas, first, corner);
            if (atlas->placements[i].kind == PLACEMENT_KEPT) {
                size_t k = instance->flags & INSTANCE_MIRRORED ? (3 - corner % 3) % 3 : corner % 3;
                expected = geometry->uv2[geometry->triangles[t].corners[k]];
            }
            vec2 miss = v2_sub(mesh_uv(geometry, atlas, i, corner), expected);
            REQUIRE(v2_dot(miss, miss) < 1e-6, "instance %zu has other UVs than its mesh", i);
        }
    }
    free(firsts);
}

/* How far apart two triangles are along the best of the axes that could part them, by the maximum
 * norm. Negative if they overlap. */
static double separation(const struct flat *a, const struct flat *b)
{
    double best = fmax(fmax(b->min_x - a->max_x, a->min_x - b->max_x),
                       fmax(b->min_y - a->max_y, a->min_y - b->max_y));
    for (int edge = 0; edge < 6; edge++) {
        const struct flat *owner = edge < 3 ? a : b;
        int from = edge % 3, to = (edge + 1) % 3;
        double nx = owner->y[to] - owner->y[from], ny = owner->x[from] - owner->x[to];
        double lows[2] = {INFINITY, INFINITY}, highs[2] = {-INFINITY, -INFINITY};
        for (int k = 0; k < 6; k++) {
            const struct flat *flat = k < 3 ? a : b;
            double along = flat->x[k % 3] * nx + flat->y[k % 3] * ny;
            lows[k / 3] = along < lows[k / 3] ? along : lows[k / 3];
            highs[k / 3] = along > highs[k / 3] ? along : highs[k / 3];
        }
        if (nx || ny)
            best = fmax(best, fmax(lows[1] - highs[0], lows[0] - highs[1]) / (fabs(nx) + fabs(ny)));
    }
    return best;
}

static int compare_flats(const void *left, const void *right)
{
    const struct flat *a = left, *b = right;
    if (a->page != b->page)
        return a->page < b->page ? -1 : 1;
    return (a->min_x > b->min_x) - (a->min_x < b->min_x);
}

static struct flat flat_new(const struct atlas *atlas, uint32_t triangle)
{
    const struct chart *chart = &atlas->charts[atlas->chart_of_triangle[triangle]];
    struct flat flat = {.min_x = INFINITY,
                        .min_y = INFINITY,
                        .triangle = triangle,
                        .chart = atlas->chart_of_triangle[triangle],
                        .instance = chart->instance,
                        .page = chart->page,
                        .kept = atlas->placements[chart->instance].kind == PLACEMENT_KEPT};
    for (int k = 0; k < 3; k++) {
        flat.x[k] = (double)atlas->uvs[triangle].corners[k].x * atlas->size;
        flat.y[k] = (double)atlas->uvs[triangle].corners[k].y * atlas->size;
        flat.min_x = fmin(flat.min_x, flat.x[k]);
        flat.max_x = fmax(flat.max_x, flat.x[k]);
        flat.min_y = fmin(flat.min_y, flat.y[k]);
        flat.max_y = fmax(flat.max_y, flat.y[k]);
    }
    return flat;
}

static bool share_a_region(const struct atlas *atlas, const struct flat *a, const struct flat *b)
{
    vec2 own = atlas->placements[a->instance].bias, other = atlas->placements[b->instance].bias;
    return a->kept && b->kept && own.x == other.x && own.y == other.y;
}

static void audit_neighbours(const struct atlas *atlas, const struct flat *flats, size_t count,
                             int gap)
{
    for (const struct flat *a = flats; a < flats + count; a++)
        for (const struct flat *b = a + 1;
             b < flats + count && b->page == a->page && b->min_x < a->max_x + gap; b++) {
            double least = a->chart == b->chart ? -ROUNDING : gap;
            if (b->min_y - a->max_y >= least || a->min_y - b->max_y >= least ||
                b->min_x - a->max_x >= least || share_a_region(atlas, a, b))
                continue;
            REQUIRE(separation(a, b) >= least, "triangles %u and %u, of charts %u and %u: %g apart",
                    a->triangle, b->triangle, a->chart, b->chart, separation(a, b));
        }
}

void audit(const struct geometry *geometry, const struct outcome *outcome)
{
    ck_assert_msg(outcome->built, "%s", outcome->error.message);
    const struct atlas *atlas = &outcome->atlas;
    audit_lists(geometry, atlas);
    audit_placements(geometry, atlas);

    ARRAY(struct flat) flats = {0};
    for (uint32_t t = 0; t < geometry->triangle_count; t++) {
        if (atlas->chart_of_triangle[t] == NO_CHART)
            continue;
        struct flat flat = flat_new(atlas, t);
        double edge = flat.kept ? 0 : 0.5;
        REQUIRE(fmin(flat.min_x, flat.min_y) >= edge &&
                    fmax(flat.max_x, flat.max_y) <= atlas->size - edge,
                "triangle %u is read off the page", t);
        /* Mirrored copies of one mesh cannot all show their fronts. */
        bool is_own = !flat.kept && atlas->placements[flat.instance].scale.x == 1;
        double length = flat.max_x - flat.min_x + flat.max_y - flat.min_y;
        REQUIRE(!is_own || texel_area(atlas, t) >= -ROUNDING * length, "triangle %u is flipped", t);
        ARRAY_PUSH(flats, flat);
    }
    if (flats.count) {
        qsort(flats.items, flats.count, sizeof *flats.items, compare_flats);
        audit_neighbours(atlas, flats.items, flats.count, maxi(outcome->margin, 1));
    }
    free(flats.items);
}

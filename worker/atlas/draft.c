#include "worker/atlas/draft.h"

#include "worker/base/bundle.h"

#include <string.h>

struct heading {
    uint32_t size, page_count;
    float texels_per_meter;
};

static void measure_instance(void *context, size_t index, int thread)
{
    (void)thread;
    struct draft *draft = context;
    const struct instance *instance = &draft->geometry->instances[index];
    uint32_t needed = INSTANCE_LIGHTMAPPED;
    if (draft->settings->lightmap.unwrap == UNWRAP_NEVER)
        needed |= INSTANCE_HAS_UV2;
    if ((instance->flags & needed) != needed ||
        (draft->settings->uploaded_pages && !instance_keeps_region(instance)))
        return;
    double area = 0;
    for (size_t t = 0; t < instance->triangle_count; t++)
        area += geometry_area(draft->geometry, instance->first_triangle + t);
    draft->areas[index] = area;
}

static void find_meshes(struct draft *draft)
{
    const struct geometry *geometry = draft->geometry;
    size_t *next = mem_alloc(geometry->mesh_count + 1, sizeof *next);
    for (size_t i = 0; i < geometry->instance_count; i++)
        next[geometry->instances[i].mesh + 1] += draft->areas[i] > 0;
    for (size_t m = 0; m < geometry->mesh_count; m++) {
        if (next[m + 1])
            ARRAY_PUSH(draft->meshes, (struct mesh){.instances = draft->mesh_instances + next[m],
                                                    .instance_count = next[m + 1]});
        next[m + 1] += next[m];
    }
    for (size_t i = 0; i < geometry->instance_count; i++)
        if (draft->areas[i] > 0)
            draft->mesh_instances[next[geometry->instances[i].mesh]++] = i;
    free(next);

    for (size_t m = 0; m < draft->meshes.count; m++) {
        struct mesh *mesh = &draft->meshes.items[m];
        uint32_t largest = mesh->instances[0];
        for (size_t i = 1; i < mesh->instance_count; i++)
            if (draft->areas[mesh->instances[i]] > 1.001 * draft->areas[largest])
                largest = mesh->instances[i];
        mesh->model = &geometry->instances[largest];
    }
}

struct draft draft_new(const struct geometry *geometry, const struct settings *settings,
                       struct pool *pool, struct report *report)
{
    struct draft draft = {
        .geometry = geometry,
        .settings = settings,
        .pool = pool,
        .report = report,
        .areas = mem_alloc(geometry->instance_count, sizeof *draft.areas),
        .mesh_instances = mem_alloc(geometry->instance_count, sizeof *draft.mesh_instances),
        .chart_of_triangle = mem_alloc(geometry->triangle_count, sizeof *draft.chart_of_triangle),
        .uvs = mem_alloc(geometry->triangle_count, sizeof *draft.uvs),
        .placements = mem_alloc(geometry->instance_count, sizeof *draft.placements),
    };
    for (size_t t = 0; t < geometry->triangle_count; t++)
        draft.chart_of_triangle[t] = NO_CHART;
    pool_for(pool, geometry->instance_count, measure_instance, &draft);
    find_meshes(&draft);
    return draft;
}

void draft_free(struct draft *draft)
{
    free(draft->areas);
    free(draft->meshes.items);
    free(draft->mesh_instances);
    free(draft->charts.items);
    free(draft->chart_of_triangle);
    free(draft->uvs);
    free(draft->placements);
}

uint32_t draft_add_charts(struct draft *draft, uint32_t instance, uint32_t page, uint32_t count)
{
    uint32_t first = draft->charts.count;
    draft->page_count = maxi(draft->page_count, page + 1);
    for (uint32_t c = 0; c < count; c++)
        ARRAY_PUSH(draft->charts, (struct chart){.page = page, .instance = instance});
    return first;
}

/* Counts each chart's triangles, and returns the texels per metre. */
static float count_triangles(struct draft *draft)
{
    double world_area = 0, page_area = 0;
    for (size_t t = 0; t < draft->geometry->triangle_count; t++) {
        uint32_t *chart = &draft->chart_of_triangle[t];
        float area = *chart == NO_CHART ? 0 : geometry_area(draft->geometry, t);
        if (area > 0) {
            const vec2 *uv = draft->uvs[t].corners;
            world_area += area;
            page_area += fabsf(v2_cross(v2_sub(uv[1], uv[0]), v2_sub(uv[2], uv[0]))) / 2;
            draft->charts.items[*chart].count++;
        } else {
            *chart = NO_CHART;
        }
    }
    return sqrt(page_area / world_area) * draft->settings->lightmap.size;
}

static size_t group_of(const struct draft *draft, size_t index)
{
    const struct chart *chart = &draft->charts.items[index];
    return (size_t)chart->page * VISIBILITY_LAYERS +
           instance_layer(&draft->geometry->instances[chart->instance]);
}

/* The charts' numbers by page and then by layer, so that a baker seldom changes its world. */
static uint32_t *order_charts(const struct draft *draft)
{
    size_t groups = (size_t)draft->page_count * VISIBILITY_LAYERS;
    uint32_t *next = mem_alloc(groups + 1, sizeof *next);
    uint32_t *order = mem_alloc(draft->charts.count, sizeof *order);
    for (size_t c = 0; c < draft->charts.count; c++)
        next[group_of(draft, c) + 1]++;
    for (size_t group = 0; group < groups; group++)
        next[group + 1] += next[group];
    for (size_t c = 0; c < draft->charts.count; c++)
        order[next[group_of(draft, c)]++] = c;
    free(next);
    return order;
}

struct buffer draft_pack(struct draft *draft)
{
    size_t triangle_count = draft->geometry->triangle_count;
    struct heading heading = {draft->settings->lightmap.size, draft->page_count,
                              count_triangles(draft)};

    struct chart *sorted = mem_alloc(draft->charts.count, sizeof *sorted);
    uint32_t *renumbered = mem_alloc(draft->charts.count, sizeof *renumbered);
    uint32_t chart_count = 0, charted = 0;
    uint32_t *order = order_charts(draft);
    for (size_t i = 0; i < draft->charts.count; i++) {
        struct chart chart = draft->charts.items[order[i]];
        if (!chart.count)
            continue;
        renumbered[order[i]] = chart_count;
        sorted[chart_count++] = (struct chart){chart.page, chart.instance, charted, 0};
        charted += chart.count;
    }
    free(order);

    struct buffer blob = {0};
    bundle_add(&blob, &heading, 1, sizeof heading);
    uint32_t *chart_triangles = bundle_add(&blob, NULL, charted, sizeof *chart_triangles);
    for (size_t t = 0; t < triangle_count; t++) {
        uint32_t *chart = &draft->chart_of_triangle[t];
        if (*chart == NO_CHART)
            continue;
        *chart = renumbered[*chart];
        chart_triangles[sorted[*chart].first + sorted[*chart].count++] = t;
    }
    bundle_add(&blob, sorted, chart_count, sizeof *sorted);
    bundle_add(&blob, draft->chart_of_triangle, triangle_count, sizeof *draft->chart_of_triangle);
    bundle_add(&blob, draft->uvs, triangle_count, sizeof *draft->uvs);
    bundle_add(&blob, draft->placements, draft->geometry->instance_count,
               sizeof *draft->placements);
    free(sorted);
    free(renumbered);
    return blob;
}

bool atlas_view(struct bytes blob, struct atlas *atlas, struct error *error)
{
    struct bundle_reader reader = {.rest = blob};
    size_t count;
    const struct heading *heading = bundle_exactly(&reader, sizeof *heading, 1);
    atlas->chart_triangles = bundle_next(&reader, sizeof *atlas->chart_triangles, &count);
    atlas->charts = bundle_next(&reader, sizeof *atlas->charts, &atlas->chart_count);
    atlas->chart_of_triangle = bundle_next(&reader, sizeof *atlas->chart_of_triangle, &count);
    atlas->uvs = bundle_exactly(&reader, sizeof *atlas->uvs, count);
    atlas->placements = bundle_next(&reader, sizeof *atlas->placements, &count);
    if (reader.broken)
        return error_set(error, ERROR_INTERNAL, "the atlas blob is damaged");
    atlas->size = heading->size;
    atlas->page_count = heading->page_count;
    atlas->texels_per_meter = heading->texels_per_meter;
    return true;
}

void names_add_instance(struct names *names, const struct geometry *geometry,
                        const struct instance *instance, const char *remark)
{
    names_add(names, geometry->names + instance->name, remark);
}

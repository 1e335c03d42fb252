#include "worker/atlas/singles.h"

#include "worker/atlas/plan.h"

#include <string.h>

#define MOST_SINGLES 4096

/* Gives the mesh's instances the next pages. Returns the first one's first chart; those of the
 * others follow. */
static uint32_t add_pages(struct draft *draft, const struct mesh *mesh, uint32_t chart_count)
{
    uint32_t first = draft->charts.count;
    for (size_t i = 0; i < mesh->instance_count; i++)
        draft_add_charts(draft, mesh->instances[i], draft->page_count, chart_count);
    return first;
}

/* UVs stay where they are, unless they leave the page. */
static void place_kept(struct draft *draft, const struct mesh *mesh)
{
    struct box box = {{0, 0, 0}, {1, 1, 0}};
    for (uint32_t v = 0; v < mesh->model->vertex_count; v++) {
        vec2 uv = draft->geometry->uv2[mesh->model->first_vertex + v];
        box = box_grow(box, (vec3){uv.x, uv.y, 0});
    }
    vec2 scale = {1 / box_size(box).x, 1 / box_size(box).y};
    vec2 bias = {0 - box.min.x * scale.x, 0 - box.min.y * scale.y};
    struct given_charts charts = given_charts(draft->geometry, mesh->model);
    uint32_t first = add_pages(draft, mesh, charts.count);
    for (uint32_t i = 0; i < mesh->instance_count; i++)
        given_place(draft, mesh->instances[i], charts, first + i * charts.count, scale, bias);
    free(charts.of_triangle);
}

/* Copies the model's UVs, whose charts count from 0, to every instance. */
static void place_copies(struct draft *draft, const struct mesh *mesh, uint32_t chart_count)
{
    const struct instance *model = mesh->model;
    uint32_t *charts = mem_copy(draft->chart_of_triangle + model->first_triangle,
                                model->triangle_count, sizeof *charts);
    uint32_t first = add_pages(draft, mesh, chart_count);
    for (uint32_t i = 0; i < mesh->instance_count; i++) {
        const struct instance *instance = &draft->geometry->instances[mesh->instances[i]];
        draft->placements[mesh->instances[i]] =
            (struct placement){PLACEMENT_UNWRAPPED, {1, 1}, {0, 0}};
        for (uint32_t t = 0; t < model->triangle_count; t++) {
            size_t triangle = instance->first_triangle + t;
            draft->chart_of_triangle[triangle] = first + i * chart_count + charts[t];
            for (int k = 0; k < 3; k++)
                draft->uvs[triangle].corners[mesh_corner(mesh, instance, k)] =
                    draft->uvs[model->first_triangle + t].corners[k];
        }
    }
    free(charts);
}

/* Lays the model out as if it were the whole scene. */
static bool place_unwrapped(struct draft *draft, const struct mesh *mesh, struct error *error)
{
    uint32_t model = mesh->model - draft->geometry->instances;
    struct mesh only = {
        .instances = &model, .instance_count = 1, .model = mesh->model, .kind = mesh->kind};
    struct settings settings = *draft->settings;
    settings.lightmap.texels_per_meter = NAN;
    struct draft alone = *draft;
    alone.settings = &settings;
    alone.meshes.items = &only;
    alone.meshes.count = 1;
    alone.page_count = 0;
    memset(&alone.charts, 0, sizeof alone.charts);
    bool ok = plan_run(&alone, error);
    free(alone.charts.items);
    if (ok && alone.page_count > 1)
        return error_set(error, ERROR_BAD_INPUT,
                         "the %zu charts of \"%.100s\" do not fit one page: raise lightmap.size",
                         alone.charts.count, draft->geometry->names + mesh->model->name);
    if (ok)
        place_copies(draft, mesh, alone.charts.count);
    return ok;
}

bool singles_place(struct draft *draft, struct error *error)
{
    size_t pages = 0;
    for (size_t m = 0; m < draft->meshes.count; m++)
        pages += draft->meshes.items[m].instance_count;
    int size = draft->settings->lightmap.size;
    double most = fmin(MOST_SINGLES, floor(MOST_TEXELS / size / size));
    if ((double)pages > most)
        return error_set(error, ERROR_BAD_INPUT,
                         "lightmap.per_mesh would need %zu pages, and the limit at a lightmap.size "
                         "of %d is %.0f: lower the size, or choose meshes with lightmap.only",
                         pages, size, most);
    for (size_t m = 0; m < draft->meshes.count; m++) {
        const struct mesh *mesh = &draft->meshes.items[m];
        if (mesh->kind == PLACEMENT_KEPT)
            place_kept(draft, mesh);
        else if (!place_unwrapped(draft, mesh, error))
            return false;
    }
    return true;
}

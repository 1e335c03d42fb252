/* What a bake would take: pages, memory, and each mesh's part of the atlas. */
#include "worker/atlas/atlas.h"
#include "worker/bakes/checks/parts.h"
#include "worker/bakes/lightmap/images.h"
#include "worker/bakes/probes/probes.h"

enum {
    LISTED_MESHES = 5
};

/* Fitted to the peak resident size of bakers with two threads; see docs/checks.md. */
#define BASE_BYTES 35e6
#define TRIANGLE_BYTES 170.0
#define TEXEL_BYTES 10.0
#define IMAGE_TEXEL_BYTES 11.0
#define PROBE_BYTES 280.0
#define CELL_BYTES 680.0

struct usage {
    const struct instance *first;
    size_t instances;
    double pages;
};

static double pages_covered(const struct atlas *atlas, const struct instance *instance)
{
    double pages = 0;
    for (uint32_t i = 0; i < instance->triangle_count; i++) {
        const vec2 *uv = atlas->uvs[instance->first_triangle + i].corners;
        if (atlas->chart_of_triangle[instance->first_triangle + i] != NO_CHART)
            pages += fabsf(v2_cross(v2_sub(uv[1], uv[0]), v2_sub(uv[2], uv[0]))) / 2;
    }
    return pages;
}

static json_t *list_largest(const struct geometry *geometry, const struct atlas *atlas)
{
    struct usage *usages = mem_alloc(geometry->mesh_count, sizeof *usages);
    double total = 0;
    for (size_t i = 0; i < geometry->instance_count; i++) {
        const struct instance *instance = &geometry->instances[i];
        struct usage *usage = &usages[instance->mesh];
        double pages = pages_covered(atlas, instance);
        if (pages > 0 && !usage->instances++)
            usage->first = instance;
        usage->pages += pages;
        total += pages;
    }
    json_t *list = json_array();
    while (json_array_size(list) < LISTED_MESHES) {
        struct usage *largest = usages;
        for (size_t i = 1; i < geometry->mesh_count; i++)
            if (usages[i].pages > largest->pages)
                largest = &usages[i];
        if (largest->pages == 0)
            break;
        json_array_append_new(list, json_pack("{ss sI sf}", "name",
                                              geometry->names + largest->first->name, "instances",
                                              (json_int_t)largest->instances, "share",
                                              round(1e3 * largest->pages / total) / 1e3));
        largest->pages = 0;
    }
    free(usages);
    return list;
}

/* A worker finishes one page, the probes or the grid at a time. */
static double output_bytes(const struct geometry *geometry, const struct settings *settings)
{
    int images = 0;
    for (enum image image = 0; image < IMAGE_COUNT; image++)
        images += image_is_wanted(image, settings);
    double side = images ? settings->lightmap.size : 0;
    double bytes = (TEXEL_BYTES + IMAGE_TEXEL_BYTES * images) * side * side;
    if (settings->outputs & OUTPUT_PROBES)
        bytes = fmax(bytes, PROBE_BYTES * (double)probes_count(geometry, settings));
    if (settings->outputs & OUTPUT_LIGHTGRID)
        bytes = fmax(bytes, CELL_BYTES * settings->lightgrid.width * settings->lightgrid.height);
    return bytes;
}

bool note_needs(struct task *task, struct error *error)
{
    const struct geometry *geometry = &task->loaded->geometry;
    double bytes = BASE_BYTES + TRIANGLE_BYTES * (double)geometry->triangle_count +
                   output_bytes(geometry, &task->settings);
    for (size_t i = 0; i < task->input_count; i++)
        bytes += (double)task->inputs[i].bytes.size;
    struct bytes blob = task_input(task, "atlas", "atlas");
    if (blob.data) {
        struct atlas atlas;
        if (!atlas_view(blob, &atlas, error))
            return false;
        task_note(task, json_pack("{s{si so}}", "needs", "pages", (int)atlas.page_count,
                                  "largest_meshes", list_largest(geometry, &atlas)));
    }
    task_note(task, json_pack("{s{sI}}", "needs", "worker_megabytes",
                              (json_int_t)(10 * ceil(bytes / 1e7))));
    return true;
}

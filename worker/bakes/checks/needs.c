/* What a bake would take: pages, memory, and each mesh's part of the atlas. */
#include "worker/atlas/atlas.h"
#include "worker/bakes/checks/parts.h"

enum {
    LISTED_MESHES = 5
};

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

bool note_needs(struct task *task, struct error *error)
{
    const struct geometry *geometry = &task->loaded->geometry;
    double bytes = (double)task_param(task, "peak_memory");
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

#include "worker/bakes/loaded.h"

#include "worker/bakes/bounce.h"
#include "worker/bakes/upload.h"
#include "worker/task/plan.h"

#include <string.h>

struct loaded *loaded_new(void)
{
    return mem_alloc(1, sizeof(struct loaded));
}

void loaded_free(struct loaded *loaded)
{
    if (!loaded)
        return;
    world_free(loaded->world);
    world_free(loaded->grid_world);
    world_free(loaded->layer_world);
    cache_layout_clear(&loaded->layout);
    free(loaded->uploaded);
    free(loaded->gatherers);
    free(loaded->cell_states);
    free(loaded->cell_light[0]);
    free(loaded->cell_light[1]);
    free(loaded);
}

bool loaded_keeps(const char *stage)
{
    return strcmp(stage, "import") == 0 || strcmp(stage, "lights") == 0 ||
           strcmp(stage, "atlas") == 0;
}

void need_scene(json_t *stage)
{
    plan_need(stage, "import", "geometry materials");
    plan_need(stage, "lights", "lights lightmap");
}

bool load_geometry(struct task *task, struct error *error)
{
    struct geometry *geometry = &task->loaded->geometry;
    return geometry->positions ||
           geometry_view(task_input(task, "import", "geometry"), geometry, error);
}

bool load_uploaded(struct task *task, struct error *error)
{
    struct loaded *loaded = task->loaded;
    if (!load_geometry(task, error))
        return false;
    if (!task->settings.uploaded_pages || loaded->uploaded)
        return true;
    struct uploaded view;
    if (!upload_view(task_input(task, "lights", "lightmap"), &loaded->geometry, &view, error))
        return false;
    loaded->uploaded = mem_copy(&view, 1, sizeof view);
    return true;
}

bool load_scene(struct task *task, struct error *error)
{
    struct loaded *loaded = task->loaded;
    return loaded->materials.items ||
           (load_uploaded(task, error) &&
            lights_view(task_input(task, "lights", "lights"), &loaded->lights, error) &&
            materials_view(task_input(task, "import", "materials"), &loaded->materials, error));
}

struct world_build {
    struct task *task;
    struct error *error;
};

static void build_part(void *context, size_t part, int thread)
{
    (void)thread;
    const struct world_build *build = context;
    struct loaded *loaded = build->task->loaded;
    if (part == 0) {
        loaded->world = world_new(&loaded->geometry, &loaded->materials, &loaded->lights,
                                  INSTANCE_CASTS_SHADOWS, build->error);
    } else if (!loaded->gatherers) {
        cache_layout_build(&loaded->layout, &loaded->geometry, &loaded->materials,
                           bounce_cell_budget(&loaded->geometry, &build->task->settings));
        loaded->gatherers = gatherers_new(pool_threads(build->task->pool));
    }
}

bool load_world(struct task *task, struct error *error)
{
    if (!task->loaded->world && load_scene(task, error))
        pool_for(task->pool, 2, build_part, &(struct world_build){task, error});
    return task->loaded->world;
}

const struct world *load_layer(struct task *task, uint32_t layer, struct error *error)
{
    struct loaded *loaded = task->loaded;
    if (layer == 0)
        return loaded->world;
    if (!loaded->layer_world || loaded->layer != layer) {
        world_free(loaded->layer_world);
        loaded->layer = layer;
        loaded->layer_world = world_new_in(layer, &loaded->geometry, &loaded->materials,
                                           &loaded->lights, INSTANCE_CASTS_SHADOWS, error);
    }
    return loaded->layer_world;
}

static struct files *open_uploads(const struct task *task, bool with_scene, struct error *error)
{
    static const struct {
        const char *name;
        bool of_scene;
    } roles[] = {
        {"scene", true}, {"file", true}, {"sky", false}, {"lights", false}, {"lightmap", false}};
    ARRAY(struct file) uploads = {0};
    if (!with_scene)
        ARRAY_PUSH(uploads, (struct file){.role = "scene", .name = ""});
    for (const struct task_input *input = NULL;
         (input = task_next_input(task, "upload", NULL, input));) {
        for (size_t i = 0; i < COUNT_OF(roles); i++) {
            size_t length = strlen(roles[i].name);
            if (strncmp(input->name, roles[i].name, length) == 0 && input->name[length] == '/' &&
                (with_scene || !roles[i].of_scene))
                ARRAY_PUSH(uploads,
                           (struct file){roles[i].name, input->name + length + 1, input->bytes});
        }
    }
    struct files *files = files_new(uploads.items, uploads.count, &task->settings, error);
    free(uploads.items);
    return files;
}

struct files *load_files(const struct task *task, struct error *error)
{
    return open_uploads(task, true, error);
}

struct files *load_light_files(const struct task *task, struct error *error)
{
    const char *sky = task->settings.sky.image;
    char *apart = mem_format("sky/%s", sky);
    bool with_scene = *sky && !task_next_input(task, "upload", apart, NULL);
    free(apart);
    return open_uploads(task, with_scene, error);
}

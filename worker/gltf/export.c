#include "worker/gltf/export.h"

#include "worker/gltf/embed.h"
#include "worker/gltf/lamps.h"
#include "worker/gltf/markers.h"
#include "worker/gltf/regions.h"
#include "worker/gltf/uv_sets.h"

typedef ARRAY(uint32_t) numbers;

/* The unwrapped instances of each mesh. */
static numbers *group_unwrapped(const struct geometry *geometry, const struct atlas *atlas)
{
    numbers *groups = mem_alloc(geometry->mesh_count, sizeof *groups);
    for (uint32_t i = 0; i < geometry->instance_count; i++) {
        if (atlas->placements[i].kind != PLACEMENT_UNWRAPPED)
            continue;
        numbers *group = &groups[geometry->instances[i].mesh];
        ARRAY_PUSH(*group, i);
        /* The largest goes first: the mesh's UVs are recovered from it with the least rounding. */
        if (atlas->placements[i].scale.x > atlas->placements[group->items[0]].scale.x) {
            group->items[group->count - 1] = group->items[0];
            group->items[0] = i;
        }
    }
    return groups;
}

static bool rewrite_meshes(const struct remesher *remesher, json_t **nodes, struct error *error)
{
    size_t count = remesher->model->mesh_count;
    numbers *groups = group_unwrapped(remesher->geometry, remesher->atlas);
    bool *is_unwrapped = mem_alloc(count, sizeof *is_unwrapped), ok = true;
    for (size_t i = 0; i < count; i++)
        is_unwrapped[i] = groups[i].count > 0;
    uv_sets_vacate(remesher->model, is_unwrapped);

    struct parts *parts = mem_alloc(count, sizeof *parts);
    for (size_t i = 0; ok && i < count; i++)
        if (is_unwrapped[i])
            ok = remesh(remesher, groups[i].items, groups[i].count, &parts[i], error);
    if (ok)
        *nodes = regions_write(remesher, parts);
    for (size_t i = 0; i < count; i++) {
        free(groups[i].items);
        free(parts[i].items);
    }
    free(parts);
    free(is_unwrapped);
    free(groups);
    return ok;
}

/* Adds a node that converts `children`, which it takes, and returns its number. */
static size_t add_converter(json_t *nodes, struct conversion to, json_t *children)
{
    json_array_append_new(nodes,
                          json_pack("{ss s[ffff] s[fff] so}", "name", "Metres, Y up", "rotation",
                                    to.rotation[0], to.rotation[1], to.rotation[2], to.rotation[3],
                                    "scale", to.scale, to.scale, to.scale, "children", children));
    return json_array_size(nodes) - 1;
}

/* Scenes may share roots, and a node has only one parent: so each root gets its own. */
static void convert_each_root(json_t *nodes, const json_t *scenes, struct conversion to)
{
    size_t count = json_array_size(nodes), *parents = mem_alloc(count, sizeof *parents);
    for (size_t scene = 0; scene < json_array_size(scenes); scene++) {
        json_t *roots = json_object_get(json_array_get(scenes, scene), "nodes");
        for (size_t i = 0; i < json_array_size(roots); i++) {
            size_t root = field_as_size(json_array_get(roots, i));
            if (root >= count)
                continue;
            if (!parents[root])
                parents[root] = add_converter(nodes, to, json_pack("[I]", (json_int_t)root));
            json_array_set_new(roots, i, json_integer(parents[root]));
        }
    }
    free(parents);
}

static void convert_units(json_t *root, struct conversion to)
{
    if (to.scale == 1 && to.rotation[3] == 1)
        return;
    json_t *nodes = json_object_get(root, "nodes"), *scenes = json_object_get(root, "scenes");
    if (json_array_size(scenes) == 1) {
        json_t *scene = json_array_get(scenes, 0);
        size_t parent = add_converter(nodes, to, json_incref(json_object_get(scene, "nodes")));
        json_object_set_new(scene, "nodes", json_pack("[I]", (json_int_t)parent));
    } else {
        convert_each_root(nodes, scenes, to);
    }
    /* A node's scale does not reach a light's range. */
    const json_t *lights = json_object_get(field_extension(root, LIGHTS_EXTENSION), "lights");
    for (size_t i = 0; i < json_array_size(lights); i++) {
        json_t *light = json_array_get(lights, i);
        if (json_object_get(light, "range"))
            json_object_set_new(light, "range", json_real(field_number(light, "range") * to.scale));
    }
}

static bool export_model(struct model *model, const struct settings *settings,
                         const struct geometry *geometry, const struct atlas *atlas,
                         struct buffer *glb, json_t **nodes, struct error *error)
{
    if (model->copy_count != geometry->instance_count ||
        model->mesh_count != geometry->mesh_count ||
        model->triangle_count != geometry->triangle_count)
        return error_set(error, ERROR_INTERNAL, "the geometry is not this scene's");
    struct writer writer;
    writer_init(&writer, &model->document);
    bool ok = rewrite_meshes(&(struct remesher){model, &writer, geometry, atlas}, nodes, error);
    if (ok) {
        if (settings->target == TARGET_GODOT || settings->target == TARGET_BEVY ||
            settings->target == TARGET_UNITY)
            markers_write(model, *nodes);
        convert_units(model->document.root, tree_conversion(settings));
        ok = embed_images(&writer, error) && writer_finish(&writer, glb, error);
    }
    writer_free(&writer);
    return ok;
}

static bool unwraps_any(const struct geometry *geometry, const struct atlas *atlas)
{
    for (size_t i = 0; i < geometry->instance_count; i++)
        if (atlas->placements[i].kind == PLACEMENT_UNWRAPPED)
            return true;
    return false;
}

bool scene_export(struct files *files, const struct settings *settings,
                  const struct geometry *geometry, const struct atlas *atlas, struct buffer *glb,
                  json_t **nodes, struct error *error)
{
    *glb = (struct buffer){0};
    *nodes = NULL;
    struct report told_on_import = {0};
    struct pool *pool = pool_new(1);
    struct model model;
    bool ok = model_read(&model, files, settings, pool, &told_on_import, error) &&
              (!unwraps_any(geometry, atlas) || model_index(&model, pool, error)) &&
              export_model(&model, settings, geometry, atlas, glb, nodes, error);
    model_free(&model);
    pool_free(pool);
    report_clear(&told_on_import);
    if (ok)
        return true;
    json_decref(*nodes);
    *nodes = NULL;
    return model_blame_file(files, error);
}

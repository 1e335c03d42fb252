#include "worker/gltf/uv_sets.h"

#include "worker/scene/limits.h"

#include <stdio.h>

/* A material's extension holds a texture, whose extension holds a transform. */
#define MATERIAL_DEPTH 8

struct mover {
    json_t *materials;
    bool *is_moved; /* by material */
    size_t free_set;
};

/* Whether any texture below `json` reads set 1. Unless `set` is 1, they now read that. */
static bool redirect(json_t *json, size_t set, int depth)
{
    bool found = field_size(json, "texCoord", 0) == 1;
    if (found)
        json_object_set_new(json, "texCoord", json_integer(set));
    const char *key;
    json_t *member;
    json_object_foreach (json, key, member) {
        if (depth < MATERIAL_DEPTH && strcmp(key, "extras") != 0)
            found |= redirect(member, set, depth + 1);
    }
    return found;
}

static const json_t *variants_of(const json_t *primitive)
{
    return json_object_get(field_extension(primitive, "KHR_materials_variants"), "mappings");
}

/* The primitive's own material is number 0, and those of its variants follow. */
static size_t material_of(const json_t *primitive, size_t number)
{
    return field_size(number ? json_array_get(variants_of(primitive), number - 1) : primitive,
                      "material", BAD_SIZE);
}

static void choose_materials(struct mover *mover, const json_t *primitive)
{
    if (!json_object_get(json_object_get(primitive, "attributes"), "TEXCOORD_1"))
        return;
    for (size_t i = 0; i <= json_array_size(variants_of(primitive)); i++) {
        size_t material = material_of(primitive, i);
        if (redirect(json_array_get(mover->materials, material), 1, 0))
            mover->is_moved[material] = true;
    }
}

static bool has_moved_material(const struct mover *mover, const json_t *primitive)
{
    for (size_t i = 0; i <= json_array_size(variants_of(primitive)); i++) {
        size_t material = material_of(primitive, i);
        if (material < json_array_size(mover->materials) && mover->is_moved[material])
            return true;
    }
    return false;
}

static struct label set_name(size_t set)
{
    struct label name;
    snprintf(name.text, sizeof name.text, "TEXCOORD_%zu", set);
    return name;
}

static void find_free_set(struct mover *mover, json_t *primitive)
{
    const json_t *attributes = json_object_get(primitive, "attributes");
    for (size_t set = mover->free_set; set < LIMIT_ATTRIBUTES; set++)
        if (json_object_get(attributes, set_name(set).text))
            mover->free_set = set + 1;
}

/* glTF allows no gap in the numbers of sets, so any below `last` that are unused get it too. */
static void copy_set(json_t *attributes, size_t last)
{
    json_t *old = json_object_get(attributes, "TEXCOORD_1");
    for (size_t set = 2; old && set <= last; set++)
        if (!json_object_get(attributes, set_name(set).text))
            json_object_set(attributes, set_name(set).text, old);
}

static void move_data(struct mover *mover, json_t *primitive)
{
    copy_set(json_object_get(primitive, "attributes"), mover->free_set);
    copy_set(json_object_get(field_extension(primitive, DRACO_EXTENSION), "attributes"),
             mover->free_set);
    const json_t *targets = json_object_get(primitive, "targets");
    for (size_t i = 0; i < json_array_size(targets); i++) {
        json_t *target = json_array_get(targets, i);
        json_object_set(target, set_name(mover->free_set).text,
                        json_object_get(target, "TEXCOORD_1"));
    }
}

/* Visits the primitives that have a moved material, in the scene or not. */
static void visit_moved(struct mover *mover, const json_t *meshes,
                        void (*visit)(struct mover *, json_t *))
{
    for (size_t mesh = 0; mesh < json_array_size(meshes); mesh++) {
        const json_t *primitives = json_object_get(json_array_get(meshes, mesh), "primitives");
        for (size_t i = 0; i < json_array_size(primitives); i++)
            if (has_moved_material(mover, json_array_get(primitives, i)))
                visit(mover, json_array_get(primitives, i));
    }
}

void uv_sets_vacate(struct model *model, const bool *is_unwrapped)
{
    const json_t *meshes = json_object_get(model->document.root, "meshes");
    json_t *materials = json_object_get(model->document.root, "materials");
    struct mover mover = {materials, mem_alloc(json_array_size(materials), sizeof(bool)), 2};
    for (size_t i = 0; i < model->primitives.count; i++)
        if (is_unwrapped[model->primitives.items[i].mesh])
            choose_materials(&mover, model->primitives.items[i].json);
    visit_moved(&mover, meshes, find_free_set);
    visit_moved(&mover, meshes, move_data);
    for (size_t i = 0; i < json_array_size(materials); i++)
        if (mover.is_moved[i])
            redirect(json_array_get(materials, i), mover.free_set, 0);
    free(mover.is_moved);
}

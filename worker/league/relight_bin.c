#include "common/game_hash.h"
#include "common/text.h"
#include "worker/league/material.h"
#include "worker/league/relight.h"
#include "worker/league/shapes.h"

/* What the meshes that use one object of the materials.bin have. */
struct usage {
    struct bytes name;
    bool some_lit, some_unlit;
};

static struct usage *find_usages(const struct map *map)
{
    struct usage *usages = mem_alloc(map->bin.count, sizeof *usages);
    for (size_t i = 0; i < map->mapgeo.meshes.count; i++) {
        const struct mapgeo_mesh *mesh = &map->mapgeo.meshes.items[i];
        bool lit = mesh->baked.texture.size &&
                   mesh_attribute(&map->mapgeo, mesh, ELEMENT_LIGHTMAP_UV).first;
        for (uint32_t k = 0; k < mesh->submesh_count; k++) {
            struct bytes name = mesh->submeshes[k].material;
            const struct bin_value *object = bin_object(&map->bin, bin_hash(name));
            if (!object)
                continue;
            struct usage *usage = &usages[object - map->bin.objects];
            *usage = (struct usage){name, usage->some_lit || lit, usage->some_unlit || !lit};
        }
    }
    return usages;
}

json_t *relight_materials(struct map *map, struct report *report)
{
    json_t *lit = json_array(), *unlit = json_array();
    struct usage *usages = find_usages(map);
    struct names names = {0};
    for (size_t i = 0; i < map->bin.count; i++) {
        struct bin_value *object = &map->bin.objects[i];
        if (!usages[i].some_lit || !material_is_unlit(object))
            continue;
        const char *reason = usages[i].some_unlit ? "a mesh without a lightmap uses it too"
                                                  : material_hindrance(object);
        char *name = bytes_to_text(usages[i].name);
        text_repair(name);
        if (reason) {
            json_array_append_new(unlit, json_pack("{ss ss}", "name", name, "reason", reason));
            names_add(&names, basename(name), NULL);
        } else {
            json_array_append_new(lit, json_string(name));
            material_make_lit(object);
        }
        free(name);
    }
    free(usages);
    if (names.count)
        report_warn(report,
                    "Some materials keep NO_BAKED_LIGHTING, since the game might fail without it, "
                    "and will not show the lightmap: %s. The manifest lists them with the reasons.",
                    names.text);
    return json_pack("{so so}", "lit_materials", lit, "unlit_materials", unlit);
}

/* Adds the component if the map has none. NULL if there is nowhere to put it. */
static struct bin_value *bake_properties(struct map *map)
{
    struct bin_value *container = map_container(map);
    struct bin_value *found = map_component(map, "MapBakeProperties");
    if (found || !container)
        return found;
    struct bin_value *list = bin_field(container, "components");
    if (!list)
        list = bin_append(&map->bin, container,
                          (struct bin_value){.name = bin_name("components"),
                                             .type = BIN_LIST,
                                             .item_type = BIN_POINTER});
    if ((list->type != BIN_LIST && list->type != BIN_SET) || list->item_type != BIN_POINTER)
        return NULL;
    return bin_append(
        &map->bin, list,
        (struct bin_value){.class = bin_name("MapBakeProperties"), .type = BIN_POINTER});
}

void relight_name_grid(struct map *map, const char *path, const struct settings *settings,
                       struct report *report)
{
    struct bin_value *bake = bake_properties(map);
    if (!bake) {
        report_warn(report, "%s has no MapContainer to name the light grid in.",
                    map->bin_file->name);
        return;
    }
    /* The game skips a field of the wrong type, and this one may be a text or a hash. */
    const struct bin_value *old = bin_field(bake, "lightGridFileName");
    uint64_t hash = game_hash(path);
    if (old && old->type == BIN_FILE)
        bin_set(&map->bin, bake, "lightGridFileName", BIN_FILE,
                (struct bytes){(const uint8_t *)&hash, sizeof hash});
    else
        bin_set(&map->bin, bake, "lightGridFileName", BIN_STRING, bytes_of_text(path));
    bin_set(&map->bin, bake, "lightGridSize", BIN_U32,
            (struct bytes){(const uint8_t *)&settings->lightgrid.width, 4});
    bin_set(&map->bin, bake, "lightGridCharacterFullBrightIntensity", BIN_F32,
            (struct bytes){(const uint8_t *)&settings->lightgrid.fullbright, 4});
}

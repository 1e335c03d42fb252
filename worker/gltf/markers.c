#include "worker/gltf/markers.h"

#include "worker/gltf/fixtures.h"
#include "worker/gltf/regions.h"
#include "worker/gltf/usage.h"

#include <ctype.h>

#define MARKER "bakefarm_"

/* Takes `child`. */
static void add_child(json_t *nodes, json_t *parent, json_t *child)
{
    json_array_append_new(field_ensure_array(parent, "children"),
                          json_integer((json_int_t)json_array_size(nodes)));
    json_array_append_new(nodes, child);
}

static json_t *numbers_of(const struct accessor *accessor, size_t copy, int count)
{
    float values[4] = {0};
    accessor_read(accessor, copy, values, count);
    json_t *list = accessor ? json_array() : NULL;
    for (int i = 0; list && i < count; i++)
        json_array_append_new(list, json_real(values[i]));
    return list;
}

/* Returns the number of the first child. */
static size_t expand_instances(json_t *nodes, size_t index, const struct user *user)
{
    json_t *node = json_array_get(nodes, index), *extras = json_object_get(node, "extras");
    size_t first = json_array_size(nodes);
    for (size_t copy = 0; copy < user->copy_count; copy++) {
        json_t *child = json_pack(
            "{so sO sO* so* so* so*}", "name",
            json_sprintf("%s %zu", field_label(node, "node", index).text, copy), "mesh",
            json_object_get(node, "mesh"), "weights", json_object_get(node, "weights"),
            "translation", numbers_of(user->translations, copy, 3), "rotation",
            numbers_of(user->rotations, copy, 4), "scale", numbers_of(user->scales, copy, 3));
        json_t *region = json_array_get(json_object_get(extras, INSTANCE_REGIONS_KEY), copy);
        json_object_set_new(child, "extras", json_pack("{sO?}", REGION_KEY, region));
        add_child(nodes, node, child);
    }
    json_object_del(extras, INSTANCE_REGIONS_KEY);
    json_object_del(node, "mesh");
    json_object_del(node, "weights");
    field_remove_extension(node, INSTANCING_EXTENSION);
    return first;
}

static void expand_all(struct model *model, json_t *nodes, json_t *regions)
{
    size_t *firsts = mem_alloc(json_array_size(nodes), sizeof *firsts), i;
    for (const struct user *user = model->users.items;
         user < model->users.items + model->users.count; user++) {
        json_t *node = json_array_get(nodes, user->node), *child;
        if (field_extension(node, INSTANCING_EXTENSION)) {
            firsts[user->node] = expand_instances(nodes, user->node, user);
            continue;
        }
        /* A mesh that spans pages has left its instancing to new children. */
        json_array_foreach (json_object_get(node, "children"), i, child) {
            size_t heir = field_as_size(child);
            if (heir >= model->tree.node_count &&
                field_extension(json_array_get(nodes, heir), INSTANCING_EXTENSION))
                firsts[heir] = expand_instances(nodes, heir, user);
        }
    }
    json_t *region;
    json_array_foreach (regions, i, region) {
        if (!json_object_get(region, "instance"))
            continue;
        size_t node = firsts[field_size(region, "node", 0)] + field_size(region, "instance", 0);
        json_object_del(region, "instance");
        json_object_set_new(region, "node", json_integer((json_int_t)node));
        json_object_set(region, "name", json_object_get(json_array_get(nodes, node), "name"));
    }
    free(firsts);
}

/* Whether the node has its marker from an earlier bake. Stale ones lose their names. */
static bool keep_marker(const json_t *nodes, const json_t *node, const char *name)
{
    bool kept = false;
    const json_t *children = json_object_get(node, "children");
    for (size_t i = 0; i < json_array_size(children); i++) {
        json_t *child = json_array_get(nodes, field_as_size(json_array_get(children, i)));
        const char *own = field_text(child, "name");
        if (!kept && strcmp(own, name) == 0)
            kept = true;
        else if (strncmp(own, MARKER, strlen(MARKER)) == 0 && isdigit((uint8_t)own[strlen(MARKER)]))
            json_object_del(child, "name");
    }
    return kept;
}

void markers_write(struct model *model, json_t *regions)
{
    json_t *nodes = json_object_get(model->document.root, "nodes");
    expand_all(model, nodes, regions);
    bool still_instanced = false;
    for (size_t i = 0, count = json_array_size(nodes); i < count; i++) {
        json_t *node = json_array_get(nodes, i);
        still_instanced |= field_extension(node, INSTANCING_EXTENSION) != NULL;
        char name[32];
        snprintf(name, sizeof name, MARKER "%zu", i);
        if (!keep_marker(nodes, node, name) &&
            (json_object_get(node, "mesh") || field_extension(node, LIGHTS_EXTENSION)))
            add_child(nodes, node, json_pack("{ss}", "name", name));
    }
    if (!still_instanced)
        usage_forget(model->document.root, INSTANCING_EXTENSION);
}

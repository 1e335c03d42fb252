#include "worker/gltf/fixtures.h"

#include "worker/base/bundle.h"
#include "worker/formats/json_vector.h"
#include "worker/gltf/model.h"
#include "worker/scene/limits.h"

#include <string.h>

/* Which nodes hold a light or have one below them. The caller frees it. */
static bool *find_holders(const struct tree *tree)
{
    bool *holds = mem_alloc(tree->node_count, sizeof *holds);
    for (size_t i = tree->order.count; i-- > 0;) {
        uint32_t index = tree->order.items[i];
        const struct node *node = &tree->nodes[index];
        holds[index] |= field_extension(node->json, LIGHTS_EXTENSION) != NULL;
        if (holds[index] && node->parent != NO_NODE)
            holds[node->parent] = true;
    }
    return holds;
}

static json_t *describe_node(const struct node *node, uint32_t index, const double origin[3])
{
    struct affine world = affine_relative_to(&node->world, origin);
    double length = hypot(hypot(world.m[0][2], world.m[1][2]), world.m[2][2]);
    vec3 direction = {0, 0, -1}, position = affine_apply(&world, v3_splat(0));
    if (isnormal(length))
        direction =
            (vec3){-world.m[0][2] / length, -world.m[1][2] / length, -world.m[2][2] / length};
    return json_pack("{sO* sO* sO* sI so so*}", "name", json_object_get(node->json, "name"),
                     "extras", json_object_get(node->json, "extras"), "extensions",
                     json_object_get(node->json, "extensions"), "index", (json_int_t)index,
                     "direction", json_of_vec3(direction), "position",
                     v3_length(position) <= LIMIT_METERS ? json_of_vec3(position) : NULL);
}

static json_t *list_holders(const struct tree *tree, const double origin[3])
{
    bool *holds = find_holders(tree);
    json_int_t *places = mem_alloc(tree->node_count, sizeof *places);
    json_t *list = json_array();
    for (size_t i = 0; i < tree->order.count; i++) {
        uint32_t index = tree->order.items[i];
        const struct node *node = &tree->nodes[index];
        if (!holds[index])
            continue;
        json_t *entry = describe_node(node, index, origin);
        if (node->parent != NO_NODE)
            json_object_set_new(entry, "parent", json_integer(places[node->parent]));
        places[index] = (json_int_t)json_array_size(list);
        json_array_append_new(list, entry);
    }
    free(places);
    free(holds);
    return list;
}

struct buffer fixtures_gather(const struct model *model, const char *file_name,
                              const double origin[3], float emission)
{
    const json_t *root = model->document.root;
    json_t *json = json_pack("{sO* sO* so}", "generator",
                             json_object_get(json_object_get(root, "asset"), "generator"), "lights",
                             json_object_get(field_extension(root, LIGHTS_EXTENSION), "lights"),
                             "nodes", list_holders(&model->tree, origin));
    char *text = json_dumps(json, JSON_COMPACT);
    struct buffer blob = {0};
    bundle_add(&blob, file_name, strlen(file_name) + 1, 1);
    bundle_add(&blob, origin, 3, sizeof *origin);
    bundle_add(&blob, &emission, 1, sizeof emission);
    bundle_add(&blob, text, text ? strlen(text) : 0, 1);
    free(text);
    json_decref(json);
    return blob;
}

bool fixtures_read(struct bytes blob, struct fixtures *fixtures, struct error *error)
{
    struct bundle_reader reader = {.rest = blob};
    size_t length;
    const char *file_name = bundle_next(&reader, 1, &length);
    const double *origin = bundle_exactly(&reader, sizeof *origin, 3);
    const float *emission = bundle_exactly(&reader, sizeof *emission, 1);
    const char *text = bundle_next(&reader, 1, &length);
    json_t *json = text ? json_loadb(text, length, 0, NULL) : NULL;
    if (!json)
        return error_set(error, ERROR_INTERNAL, "the list of the scene's lights is damaged");
    *fixtures = (struct fixtures){file_name, {origin[0], origin[1], origin[2]}, *emission, json};
    return true;
}

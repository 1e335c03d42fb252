#include "worker/gltf/tree.h"

#include "worker/scene/limits.h"

struct walk {
    struct tree *tree;
    const struct document *document;
    struct affine to_world;
    ARRAY(uint32_t) waiting;
};

struct conversion tree_conversion(const struct settings *settings)
{
    struct conversion conversion = {.scale = 1, .rotation = {0, 0, 0, 1}};
    if (!isnan(settings->scene.scale))
        conversion.scale = settings->scene.scale;
    if (settings->scene.up == UP_Z) {
        conversion.rotation[0] = -M_SQRT1_2;
        conversion.rotation[3] = M_SQRT1_2;
    }
    return conversion;
}

static bool read_part(const json_t *node, const char *key, double *numbers, size_t count,
                      struct error *error)
{
    return !json_object_get(node, key) || field_numbers(node, key, numbers, count) ||
           error_set(error, ERROR_BAD_INPUT, "its %s is not %zu numbers", key, count);
}

static bool read_transform(const json_t *node, struct affine *local, struct error *error)
{
    double matrix[16] = {0}, translation[3] = {0}, rotation[4] = {0, 0, 0, 1}, scale[3] = {1, 1, 1};
    if (!read_part(node, "matrix", matrix, 16, error) ||
        !read_part(node, "translation", translation, 3, error) ||
        !read_part(node, "rotation", rotation, 4, error) ||
        !read_part(node, "scale", scale, 3, error))
        return false;
    *local = json_object_get(node, "matrix") ? affine_from_columns(matrix)
                                             : affine_from_parts(translation, rotation, scale);
    return true;
}

static bool place(struct walk *walk, struct node *node, struct error *error)
{
    struct affine local;
    if (!read_transform(node->json, &local, error))
        return false;
    const struct node *parent = node->parent == NO_NODE ? NULL : &walk->tree->nodes[node->parent];
    node->world = affine_multiply(parent ? &parent->world : &walk->to_world, &local);
    node->depth = parent ? parent->depth + 1 : 1;
    node->hidden = (parent && parent->hidden) ||
                   json_is_false(json_object_get(field_extension(node->json, "KHR_node_visibility"),
                                                 "visible"));
    return limit_check(node->depth, LIMIT_NESTING, "levels of nested nodes", error);
}

/* Last first, so that they leave the stack in the file's order. */
static bool push_children(struct walk *walk, const json_t *children, uint32_t parent,
                          struct error *error)
{
    for (size_t i = json_array_size(children); i-- > 0;) {
        const json_t *reference = json_array_get(children, i);
        json_t *json = document_item(walk->document, "nodes", reference, error);
        if (!json)
            return false;
        size_t index = field_as_size(reference);
        struct node *node = &walk->tree->nodes[index];
        if (node->json)
            return error_set(error, ERROR_BAD_INPUT,
                             "node \"%s\" has two parents or is part of a cycle",
                             field_label(json, "node", index).text);
        *node = (struct node){.json = json, .parent = parent};
        ARRAY_PUSH(walk->waiting, index);
    }
    return true;
}

static bool walk_scene(struct walk *walk, const json_t *scene, struct error *error)
{
    if (!push_children(walk, json_object_get(scene, "nodes"), NO_NODE, error))
        return false;
    while (walk->waiting.count) {
        uint32_t index = walk->waiting.items[--walk->waiting.count];
        struct node *node = &walk->tree->nodes[index];
        if (!place(walk, node, error) ||
            !push_children(walk, json_object_get(node->json, "children"), index, error))
            return error_context(error, "node \"%s\"", field_label(node->json, "node", index).text);
        if (!node->hidden)
            ARRAY_PUSH(walk->tree->order, index);
    }
    return true;
}

static void add_scene_of_roots(json_t *root)
{
    const json_t *nodes = json_object_get(root, "nodes");
    size_t count = json_array_size(nodes);
    bool *is_child = mem_alloc(count, sizeof *is_child);
    for (size_t i = 0; i < count; i++) {
        const json_t *children = json_object_get(json_array_get(nodes, i), "children");
        for (size_t at = 0; at < json_array_size(children); at++) {
            size_t child = field_as_size(json_array_get(children, at));
            if (child < count)
                is_child[child] = true;
        }
    }
    json_t *roots = json_array();
    for (size_t i = 0; i < count; i++)
        if (!is_child[i])
            json_array_append_new(roots, json_integer(i));
    free(is_child);
    json_object_set_new(root, "scenes", json_pack("[{so}]", "nodes", roots));
}

bool tree_read(struct tree *tree, struct document *document, const struct settings *settings,
               struct error *error)
{
    json_t *root = document->root;
    *tree = (struct tree){.node_count = json_array_size(json_object_get(root, "nodes"))};
    if (!limit_check(tree->node_count, LIMIT_NODES, "nodes", error))
        return false;
    tree->nodes = mem_alloc(tree->node_count, sizeof *tree->nodes);
    if (json_array_size(json_object_get(root, "scenes")) == 0)
        add_scene_of_roots(root);
    const json_t *chosen = json_object_get(root, "scene");
    const json_t *scene = chosen ? document_item(document, "scenes", chosen, error)
                                 : json_array_get(json_object_get(root, "scenes"), 0);
    struct conversion to = tree_conversion(settings);
    struct walk walk = {
        .tree = tree,
        .document = document,
        .to_world = affine_from_parts((double[3]){0}, to.rotation,
                                      (double[]){to.scale, to.scale, to.scale}),
    };
    bool ok = scene && walk_scene(&walk, scene, error);
    free(walk.waiting.items);
    return ok;
}

void tree_free(struct tree *tree)
{
    free(tree->nodes);
    free(tree->order.items);
}

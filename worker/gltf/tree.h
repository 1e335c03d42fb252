/* The nodes of a document's default scene, placed in the world. */
#pragma once

#include "worker/gltf/affine.h"
#include "worker/gltf/document.h"

#define NO_NODE UINT32_MAX

struct node {
    json_t *json; /* NULL if the node is not in the scene */
    struct affine world;
    uint32_t parent, depth;
    bool hidden; /* by KHR_node_visibility, on it or above it */
};

struct tree {
    struct node *nodes; /* by their numbers in the document */
    size_t node_count;
    ARRAY(uint32_t) order; /* those that show, parents before their children */
};

/* What scene.scale and scene.up do to the whole scene. */
struct conversion {
    double scale;
    double rotation[4];
};
struct conversion tree_conversion(const struct settings *settings);

/* Gives a document that has no scene one with all its root nodes. Call tree_free even after a
 * failure. */
bool tree_read(struct tree *tree, struct document *document, const struct settings *settings,
               struct error *error);
void tree_free(struct tree *tree);

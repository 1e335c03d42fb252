/* A document's default scene with its meshes read: what import and export both start from. */
#pragma once

#include "worker/base/pool.h"
#include "worker/gltf/primitive.h"
#include "worker/gltf/tree.h"

#define INSTANCING_EXTENSION "EXT_mesh_gpu_instancing"

/* All zero if the scene does not use it. */
struct mesh {
    json_t *json;
    size_t first_primitive, primitive_count; /* of those that have triangles */
    size_t triangle_count, vertex_count;
    size_t copy_count;
};

/* A node whose mesh has triangles. Its copies are the geometry's next instances. */
struct user {
    uint32_t node, mesh;
    uint32_t first_copy, copy_count; /* more than one only with GPU instancing */
    const struct accessor *translations, *rotations, *scales; /* of the copies, or NULL */
};

struct model {
    struct document document;
    struct tree tree;
    struct mesh *meshes; /* by their numbers in the document */
    size_t mesh_count;
    ARRAY(struct primitive) primitives;
    ARRAY(struct user) users;
    size_t copy_count, triangle_count, vertex_count; /* of the whole scene */
};

/* Call model_free even after a failure. */
bool model_read(struct model *model, struct files *files, const struct settings *settings,
                struct pool *pool, struct report *report, struct error *error);
void model_free(struct model *model);

/* Lists each primitive's triangles and vertices. Until then, all counts of vertices are zero. */
bool model_index(struct model *model, struct pool *pool, struct error *error);

/* From the mesh's space to the world, for one of a user's copies, leaving any skin aside. */
struct affine model_transform(const struct model *model, const struct user *user, size_t copy);

/* Puts the mesh's name before the error's message, and is false. */
bool model_blame_mesh(const struct model *model, size_t mesh, struct error *error);

/* Puts the scene file's name before the error's message unless that has it, and is false. */
bool model_blame_file(const struct files *files, struct error *error);

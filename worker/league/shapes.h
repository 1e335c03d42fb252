/* The meshes of a .mapgeo, grouped by what they share. A shape becomes a mesh of the bake, and
 * each of its users, in the file's order, an instance. */
#pragma once

#include "worker/league/mapgeo.h"

#define NO_SHAPE UINT32_MAX

struct shape {
    uint32_t first_user;
    uint32_t triangle_count; /* submesh by submesh */
    /* Whether corners 1 and 2 change places on the way to glTF. They do unless the file's winding
     * goes against its normals, since the game's axes are a mirror of glTF's. */
    bool swapped;
};

struct shapes {
    ARRAY(struct shape) all;
    uint32_t *of_mesh; /* NO_SHAPE if it has no triangle, or a region places it */
};

/* Fails for an index out of range, and past the limits of a scene. Call shapes_free either way. */
bool shapes_find(struct shapes *shapes, const struct mapgeo *map, struct error *error);
void shapes_free(struct shapes *shapes);

/* Whether something other than the lightmap is read through the mesh's TEXCOORD7. */
static inline bool mesh_needs_its_uvs(const struct mapgeo_mesh *mesh)
{
    return mesh->paint.texture.size || mesh->has_overrides || mesh->stationary.texture.size;
}

static inline uint32_t mesh_index(const struct mapgeo *map, const struct mapgeo_mesh *mesh,
                                  size_t at)
{
    const uint8_t *index = map->index_buffers.items[mesh->index_buffer].bytes.data + 2 * at;
    return index[0] | (uint32_t)index[1] << 8;
}

/* Where one element of a mesh's vertices lies. */
struct attribute {
    const uint8_t *first; /* NULL unless the mesh has it, in floats or halves */
    size_t stride;
    struct element element;
};

struct attribute mesh_attribute(const struct mapgeo *map, const struct mapgeo_mesh *mesh,
                                enum element_name name);

/* Zero for what the vertex lacks. */
vec3 attribute_read(struct attribute attribute, uint32_t vertex);

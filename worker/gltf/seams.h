/* Splitting a primitive's vertices where the atlas gives their corners different UVs. */
#pragma once

#include "worker/gltf/primitive.h"

/* A triangle of a primitive, and where the atlas puts it. */
struct mapped_triangle {
    uint32_t number, page;
    bool has_chart;
    vec2 uvs[3]; /* in the order of the file's corners */
};

struct split {
    size_t vertex_count, index_count;
    uint32_t *elements; /* for each vertex, where it is in the primitive's accessors */
    vec2 *uvs;
    uint32_t *indices;
};

/* `scratch` holds a zero for each of the primitive's vertices, and does so again afterwards. The
 * caller frees the three arrays. */
struct split seams_split(const struct primitive *primitive, const struct mapped_triangle *triangles,
                         size_t count, uint32_t *scratch);

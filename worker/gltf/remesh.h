/* Rewriting a mesh with the atlas's UVs. */
#pragma once

#include "worker/atlas/atlas.h"
#include "worker/gltf/model.h"
#include "worker/gltf/writer.h"

/* The part of a mesh that lies on one page, as a mesh of the document. */
struct part {
    uint32_t page;
    size_t mesh;
};

struct parts {
    struct part *items; /* in the order of their pages; the first has the mesh's old number */
    size_t count;
};

struct remesher {
    struct model *model;
    struct writer *writer;
    const struct geometry *geometry;
    const struct atlas *atlas;
};

/* `instances` are the mesh's unwrapped ones, at least one. The caller frees parts->items, even
 * after a failure. */
bool remesh(const struct remesher *remesher, const uint32_t *instances, size_t instance_count,
            struct parts *parts, struct error *error);

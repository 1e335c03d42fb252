/* A C face for libdraco. Different meshes can be decoded on different threads. */
#pragma once

#include "worker/base/bytes.h"

#include <stdbool.h>

#define DRACO_EXTENSION "KHR_draco_mesh_compression"

#ifdef __cplusplus
extern "C" {
#endif

struct draco_mesh;

/* NULL if the data is damaged. */
struct draco_mesh *draco_decode(struct bytes data, size_t *vertex_count, size_t *triangle_count);
void draco_free(struct draco_mesh *mesh);

/* Writes three for each triangle. */
void draco_read_indices(const struct draco_mesh *mesh, uint32_t *indices);

/* Writes every vertex's value, packed, as glTF's `component_type`. Fails if there is no attribute
 * `id`, or its values do not fit. */
bool draco_read_attribute(const struct draco_mesh *mesh, size_t id, int component_type,
                          int components, void *values);

#ifdef __cplusplus
}
#endif

/* One glTF primitive of triangles, as a plain list over the vertices that it uses. */
#pragma once

#include "worker/gltf/accessor.h"
#include "worker/gltf/draco.h"
#include "worker/scene/scene.h"

struct attribute {
    const char *name;
    const struct accessor *data; /* has an element for each of POSITION's */
};

/* Either may be NULL. */
struct morph_target {
    const struct accessor *positions, *normals;
};

/* Its arrays belong to the document. */
struct primitive {
    json_t *json;
    uint32_t mesh;
    uint32_t material; /* one past the document's materials if it has none */
    uint32_t mode;
    uint32_t first_triangle, triangle_count; /* within its mesh */
    uint32_t first_vertex, vertex_count;
    struct triangle *triangles; /* corners count from first_vertex */
    uint32_t *elements;         /* for each vertex, where it is in the accessors */
    struct attribute *attributes;
    size_t attribute_count;
    const struct accessor *indices, *positions;
    struct morph_target *targets; /* only those that some node gives weight are opened */
    size_t target_count;
    struct box bounds;
    float least_alpha; /* of the vertex colours */
    bool is_tinted;    /* some vertex colour is not opaque white */

    struct bytes compressed; /* Draco data, or NULL */
    struct draco_mesh *decoded;
    size_t decoded_vertices, decoded_triangles;
};

/* The steps of reading one, in order. primitive_decode and primitive_index are the slow ones, and
 * touch nothing shared. */

/* Counts triangles from the JSON alone. Points and lines have none, and take no further step. */
bool primitive_describe(struct primitive *primitive, struct document *document, json_t *json,
                        struct error *error);
void primitive_decode(struct primitive *primitive);
bool primitive_open(struct primitive *primitive, struct document *document, struct error *error);
/* `scratch` holds a zero for each of POSITION's elements, and does so again afterwards. */
bool primitive_index(struct primitive *primitive, uint32_t *scratch, struct error *error);

/* An attribute such as TEXCOORD_1 by its prefix and number, or NULL. */
const struct accessor *primitive_set(const struct primitive *primitive, const char *prefix,
                                     size_t number);
const struct accessor *primitive_attribute(const struct primitive *primitive, const char *name);

/* Opens an accessor of one of its morph targets. */
const struct accessor *primitive_open_target(const struct primitive *primitive,
                                             struct document *document, const json_t *reference,
                                             struct error *error);

/* What the parts of convert_to_gltf share. */
#pragma once

#include "common/memory.h"
#include "worker/input/convert.h"
#include "worker/input/mtl.h"

#include <assimp/scene.h>

/* The material of the faces that come before any "usemtl". */
#define OBJ_NO_MATERIAL "(none)"

enum source_format {
    SOURCE_OBJ,
    SOURCE_FBX,
    SOURCE_COLLADA,
    SOURCE_PLY,
    SOURCE_UNKNOWN
};

struct converter {
    const struct files *files;
    const struct settings *settings;
    struct report *report;
    struct error *error;

    enum source_format format;
    const struct aiScene *scene;
    struct mtl mtl;
    struct buffer plain; /* for lines_plain */

    json_t *document;
    ARRAY(uint8_t) binary;
    int64_t encoded_pixels;
    json_t *primitives;   /* one for each of Assimp's meshes; null if it has no triangle */
    json_t *mesh_of;      /* a node's list of Assimp's meshes: glTF mesh */
    json_t *material_of;  /* Assimp's material and the mesh's attributes, as text: glTF material */
    json_t *embedded;     /* file name: Assimp's texture */
    json_t *image_of;     /* the sources of an image, as text: glTF image */
    json_t *nodes_called; /* name: array of glTF nodes */
};

/* convert_source.c */
enum source_format source_format_of(const struct file *file);
/* Sets `scene`, made of triangles, points and lines whose indices are in range. */
bool source_load(struct converter *converter);
unsigned source_uv_sets(const struct aiMesh *mesh);
/* The scene's metadata. They give `otherwise`, and "", without the key. */
double source_number(const struct converter *converter, const char *key, double otherwise);
const char *source_text(const struct converter *converter, const char *key);

/* convert_tidy.c: the caller frees `out`, on failure too. tidy_obj fills `mtl`. */
bool tidy_obj(struct converter *converter, struct bytes text, struct buffer *out);
bool tidy_ply(struct converter *converter, struct bytes text, struct buffer *out);

/* convert_document.c */
/* A new document, whose scene takes the array `roots`. */
json_t *document_start(json_t *roots);
/* Hands over the converter's document and buffer if `ok`, and otherwise frees them. */
json_t *document_finish(struct converter *converter, bool ok, struct buffer *binary);
/* Appends to the array `key` of `object`, which is made if need be, and gives the position. Takes
 * `value`. */
int document_append(json_t *object, const char *key, json_t *value);
/* Copies bytes to the buffer and gives their view. `stride` and `target` may be 0. */
int document_add_view(struct converter *converter, struct bytes bytes, size_t stride, int target);
/* The object `extensions.NAME` of `owner`, made if need be and declared in the document. */
json_t *document_extension(struct converter *converter, json_t *owner, const char *name);
/* A new array, in which a number that is not finite becomes 0. */
json_t *document_numbers(const float *numbers, size_t count);

/* convert_mesh.c: fills `primitives`. */
bool convert_meshes(struct converter *converter);

/* convert_material.c: gives the mesh's primitive its material. */
bool convert_material(struct converter *converter, const struct aiMesh *mesh, json_t *primitive);

/* convert_image.c: sets `*image` to a glTF image that has the colours of the texture called
 * `*color` and the opacity of the one called `*alpha`, either of which may be NULL. One that is
 * missing or unreadable costs a warning, and becomes NULL too. With neither, `*image` is -1. */
bool convert_image(struct converter *converter, const struct file *from, const char **color,
                   const char **alpha, int *image);

/* convert_light.c: hangs each light under its node. */
void convert_lights(struct converter *converter);

/* Scenes written as short JSON, and the results of importing and exporting them. */
#pragma once

#include "tests/input/job.h"
#include "worker/gltf/export.h"
#include "worker/gltf/import.h"

/* A unit square in y = 0 that faces up, for the inside of a primitive: its attributes, then its
 * indices. */
#define CORNERS "'POSITION':{'type':'VEC3','data':[0,0,0, 0,0,1, 1,0,1, 1,0,0]}"
#define UNIT_UVS "{'type':'VEC2','data':[0,0, 0,1, 1,1, 1,0]}"
#define INDICES "'indices':{'type':'SCALAR','componentType':5121,'data':[0,1,2, 0,2,3]}"
#define QUAD_WITH(attributes, more) "{'attributes':{" CORNERS attributes "}," INDICES more "}"
#define QUAD QUAD_WITH("", "")
#define MESH(primitives) "'meshes':[{'primitives':[" primitives "]}]"

/* A document from the members of its root, with ' for ". Unless they say otherwise it has one node
 * with one square. An object with "data" becomes an accessor, of floats by default, and one with
 * "bytes" a buffer view: either is replaced by its number. Its buffer is data.bin. */
struct source {
    char *text;
    struct buffer binary;
};
struct source source_make(const char *members);
void source_free(struct source source);
struct buffer source_as_glb(struct source source);

/* The members of a document that uses nearly all that the exporter must keep. It needs "wall.png".
 */
extern const char rich_scene[];
struct buffer make_wall_png(void);

/* A square that is compressed, with TEXCOORD_1 equal to (x, z). The caller frees the members. */
char *draco_scene(void);
char *meshopt_scene(void);

struct scene {
    struct source source;
    struct job job;
    struct pool *pool;
    bool ok;
    struct imported blobs;
    struct geometry geometry;
    struct materials materials;
    struct lights lights;

    /* Set by scene_bake. */
    struct buffer atlas_blob, glb;
    struct atlas atlas;
    json_t *nodes;
    json_t *output; /* the JSON of `glb` */
};

/* These may fail: see scene.ok and scene.job.error. `more` ends as the uploads of job_open do. */
struct scene scene_try_uploads(const char *settings, const struct file *uploads, int threads);
struct scene scene_try(const char *members, const char *settings, const struct file *more);

struct scene scene_with(const char *members, const char *settings, const struct file *more);
struct scene scene_of(const char *members);
#define FILES(...) ((struct file[]){__VA_ARGS__, {0}})
void scene_close(struct scene *scene);

/* Makes the atlas and scene.glb. */
bool scene_bake(struct scene *scene);

/* Imports a baked scene's GLB, and asserts that it has the same triangles, each with UVs that its
 * node's region takes to where the atlas put it. */
struct scene scene_round_trip(const struct scene *scene);

/* A value by a path such as "meshes/0/name", or NULL. */
json_t *json_at(const json_t *root, const char *path);
void assert_json(const json_t *root, const char *path, const char *wanted);

#define assert_warns(scene, part) \
    ck_assert_msg(any_holds((scene).job.report.warnings, part), "no warning holds \"%s\"", part)

/* What a baker builds from a job's blobs once, and keeps for the job's later tasks. */
#pragma once

#include "worker/input/files.h"
#include "worker/light/gather.h"
#include "worker/task/task.h"

struct loaded {
    struct geometry geometry;
    struct materials materials;
    struct lights lights;
    struct uploaded *uploaded; /* NULL unless the lightmap is */
    struct world *world;       /* of all that casts shadows */
    struct world *grid_world;
    struct world *layer_world; /* as in `layer`, the last one that a task asked for */
    uint32_t layer;
    struct cache_layout layout;
    struct gatherer *gatherers;
    /* The finished cache, once a task has asked for it. */
    uint8_t *cell_states;
    vec3 *cell_light[2];
};

struct loaded *loaded_new(void);
void loaded_free(struct loaded *loaded);

/* Whether inputs from this stage must stay in memory for as long as `loaded` lives. */
bool loaded_keeps(const char *stage);

/* Gives a planned stage the inputs of load_scene and load_world. */
void need_scene(json_t *stage);

/* Each fills its part of task->loaded, and needs the outputs that it names. */
bool load_geometry(struct task *task, struct error *error);
bool load_uploaded(struct task *task, struct error *error); /* geometry, and any lightmap */
bool load_scene(struct task *task, struct error *error);    /* those, materials and lights */
bool load_world(struct task *task, struct error *error); /* the scene, world, layout, gatherers */

/* After load_world: the world of a visibility layer, valid until the next call, or NULL. */
const struct world *load_layer(struct task *task, uint32_t layer, struct error *error);

/* The uploads, which the task must need. Release them with files_free. */
struct files *load_files(const struct task *task, struct error *error);

/* The same with an empty scene, unless the sky may be among the scene's files. That saves unpacking
 * an archive again. */
struct files *load_light_files(const struct task *task, struct error *error);

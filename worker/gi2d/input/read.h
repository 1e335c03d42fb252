/* Reading a 2D scene: ours, or a Tiled map. docs/gi2d.md has both. */
#pragma once

#include "worker/base/pool.h"
#include "worker/input/files.h"

#define FLAT_MOST_LAYERS 32
#define FLAT_MOST_SIDE 16384

struct flat_layer {
    struct buffer plane; /* for plane_view */
    char *name;
    size_t occluders, lights;
};

struct flat_scene {
    double bounds[4], rotation;
    size_t layer_count;
    struct flat_layer layers[FLAT_MOST_LAYERS];
};

/* Either way, release the scene with flat_scene_clear. */
bool flat_scene_read(const struct files *files, const struct settings *settings, struct pool *pool,
                     struct flat_scene *scene, struct report *report, struct error *error);
void flat_scene_clear(struct flat_scene *scene);

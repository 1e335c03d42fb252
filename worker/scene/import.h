/* From a job's files to its scene. */
#pragma once

#include "common/settings.h"
#include "worker/base/pool.h"
#include "worker/base/report.h"
#include "worker/input/files.h"

/* The blobs that scene.h reads. */
struct imported {
    struct buffer geometry, materials, lights;
};

/* Reads the scene with its textures, lights file and sky, and applies the settings' rules. Fails
 * if it has no triangle with area. A scene with no light of any kind, nor a lightmap, gets a white
 * sky and a warning. `report` is filled on failure too. */
bool scene_import(struct files *files, const struct settings *settings, struct pool *pool,
                  struct imported *imported, struct report *report, struct error *error);

void imported_free(struct imported *imported);

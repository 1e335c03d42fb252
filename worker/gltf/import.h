/* From a job's files to its scene. */
#pragma once

#include "common/settings.h"
#include "worker/base/pool.h"
#include "worker/base/report.h"
#include "worker/input/files.h"

/* The blobs that scene.h and fixtures.h read. */
struct imported {
    struct buffer geometry, materials, fixtures, lights;
    struct buffer converted; /* a scene of another format as a GLB, so that it is converted once */
};

/* Reads the scene with its textures, and applies the rules for nodes and materials. It leaves
 * `lights` empty, and reads no setting of the light. Fails if the scene has no triangle with area.
 * `report` is filled on failure too. */
bool scene_read(struct files *files, const struct settings *settings, struct pool *pool,
                struct imported *imported, struct report *report, struct error *error);

/* The same, and then lamps_read: the whole scene in one call. */
bool scene_import(struct files *files, const struct settings *settings, struct pool *pool,
                  struct imported *imported, struct report *report, struct error *error);

void imported_free(struct imported *imported);

/* A job's scene, imported. */
#pragma once

#include "tests/input/job.h"
#include "worker/gltf/import.h"
#include "worker/scene/scene.h"

struct view {
    struct job job;
    struct imported blobs;
    struct geometry geometry;
    struct materials materials;
    struct lights lights;
};

/* Takes the job. Fails the test if it cannot be imported. */
struct view view_open(struct job job);
void view_close(struct view *view);

/* The job list's small picture of a job. */
#pragma once

#include "worker/bakes/preview/camera.h"
#include "worker/bakes/preview/glance.h"

/* Emits the camera's view. Returns the exposure that suited it. */
float thumbnail_render(struct task *task, const struct glance *glance, const struct camera *camera);

/* Emits a shrunk copy of RGB bytes, for a job whose result is a picture. */
void thumbnail_emit(struct task *task, const uint8_t *pixels, size_t width, size_t height);

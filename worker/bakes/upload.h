/* A job whose lightmap is uploaded rather than baked. The lights stage decodes the pages into an
 * output called "lightmap", and every stage's params say what that means for the settings. */
#pragma once

#include "worker/input/files.h"
#include "worker/light/uploaded.h"
#include "worker/task/task.h"

/* For the lights stage. Does nothing if no lightmap is among the files. */
bool upload_import(struct task *task, const struct files *files, const struct geometry *geometry,
                   struct error *error);

/* Before any task runs, and after it: changes its settings as the upload implies, and hands that on
 * to the stages that it has planned. */
void upload_adopt(struct task *task);
void upload_hand_on(const struct task *task);

/* The blob must outlive the view. */
bool upload_view(struct bytes blob, const struct geometry *geometry, struct uploaded *uploaded,
                 struct error *error);

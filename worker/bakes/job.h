/* A job's first and last stages. */
#pragma once

#include "worker/task/task.h"

/* Reads the scene, and plans one stage. Jobs whose light or outputs differ share its result. */
bool job_import(struct task *task, struct error *error);

/* For the import: plans a stage that sees all uploads and settings, and plans the rest. */
void job_plan_next(struct task *task, const char *kind, const char *activity);

/* That stage for a 3D scene: reads the lights, the sky and any uploaded lightmap, and plans all
 * that can be planned without an atlas. */
bool job_light(struct task *task, struct error *error);

bool job_write_manifest(struct task *task, struct error *error);

/* For the last stage that plans: adds the manifest to task->plan, and gives the
 * stages their shares. */
void job_finish_plan(struct task *task);

/* `usual` + `extension`, or with an output_name that + `suffix` + `extension`. For the caller to
 * free. */
char *job_artifact_name(const struct settings *settings, const char *usual, const char *suffix,
                        const char *extension);

/* The same for an image of the page that is the task's chunk: "direct_1.png", or
 * "Level_direct_1.png". The first lightmap is "lightmap_0.png" or "Level.png". */
char *job_page_name(const struct task *task, const char *image, const char *extension);

/* The same for one of an output's several files: "points.json" or "Level_points.json". */
char *job_part_name(const struct settings *settings, const char *part, const char *extension);

/* Each emits an artifact that a job has one of, and returns its name as a new JSON string. */
json_t *job_emit_file(struct task *task, const char *usual, const char *extension,
                      struct buffer content);
json_t *job_emit_part(struct task *task, const char *part, const char *extension,
                      struct buffer content);

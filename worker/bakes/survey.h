/* A quick look at how bright the scene is. It reads nothing of `outputs`, sizes, `quality` or
 * `seed`, so that all outputs of all such jobs share one exposure. */
#pragma once

#include "worker/scene/scene.h"
#include "worker/task/task.h"

struct survey {
    float exposure; /* the job's: the setting, if it is given */
    float typical;  /* irradiance / pi: the mean over the surfaces, less the brightest */
};

void survey_plan(json_t *plan, const struct geometry *geometry);
bool survey_run(struct task *task, struct error *error);

/* For a later stage: what it must need, and then the result. */
void survey_need(json_t *stage);
bool survey_load(const struct task *task, struct survey *survey, struct error *error);

/* Exposed and gamma-encoded light; 1 is white. */
#define DISPLAY_GAMMA 2.2f
static inline float survey_display(const struct survey *survey, float light)
{
    return powf(maxf(light, 0) * survey->exposure, 1 / DISPLAY_GAMMA);
}

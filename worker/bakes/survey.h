/* A quick look at how bright the scene is. It reads nothing of `outputs`, sizes, `quality` or
 * `seed`, so that all outputs of all such jobs share one exposure. */
#pragma once

#include "worker/light/site.h"
#include "worker/task/task.h"

struct survey {
    float exposure; /* the job's: the setting, if it is given */
    float typical;  /* irradiance / pi: the mean over the surfaces, less the brightest */
};

void survey_plan(json_t *plan, const struct geometry *geometry);
bool survey_run(struct task *task, struct error *error);

/* Spreads sites evenly over triangles that have some area. */
void survey_place(const struct geometry *geometry, struct span triangles, struct site *sites,
                  uint32_t count);

/* Adds a rough irradiance / pi to `light`, for up to 32 sites. Needs load_world. */
void survey_light(const struct loaded *loaded, int thread, int bounces, const struct site *sites,
                  size_t count, vec3 *light);

/* For a later stage: what it must need, and then the result. */
void survey_need(json_t *stage);
bool survey_load(const struct task *task, struct survey *survey, struct error *error);

/* The same for a stage that is to be reused when only the exposure changes. */
void survey_need_typical(json_t *stage);
bool survey_load_typical(const struct task *task, float *typical, struct error *error);

/* Exposed and gamma-encoded light; 1 is white. */
#define DISPLAY_GAMMA 2.2f
static inline float survey_display(const struct survey *survey, float light)
{
    return powf(maxf(light, 0) * survey->exposure, 1 / DISPLAY_GAMMA);
}

static inline vec3 survey_display_color(const struct survey *survey, vec3 light)
{
    return (vec3){survey_display(survey, light.x), survey_display(survey, light.y),
                  survey_display(survey, light.z)};
}

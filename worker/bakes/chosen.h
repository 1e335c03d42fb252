/* The lights that get a shadow map, or a channel of the shadow mask. */
#pragma once

#include "worker/base/report.h"
#include "worker/scene/scene.h"

enum {
    CHOSEN_BY_DEFAULT = 4,
    CHOSEN_MOST = 64
};

struct chosen {
    const struct light *lights[CHOSEN_MOST]; /* borrowed from the scene */
    size_t count;
};

/* The first `most` lights that `patterns`, the setting `key`, match, in the patterns' order. With
 * no pattern, the CHOSEN_BY_DEFAULT that matter most: those that the game draws itself, then suns,
 * then the strongest. Tells `report`, unless it is NULL, of what was left out or not found. */
struct chosen chosen_lights(const struct lights *lights, const char *key, const json_t *patterns,
                            size_t most, struct report *report);

/* A new object for the manifest. */
json_t *chosen_describe(const struct light *light, const struct geometry *geometry);

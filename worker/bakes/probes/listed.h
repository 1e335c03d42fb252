/* The lamps that a .probe file names. The game draws their direct light itself. */
#pragma once

#include "worker/bakes/survey.h"
#include "worker/formats/probe_file.h"
#include "worker/light/direct.h"

/* The scene's lamps whose direct light is baked, strongest first if the file cannot name all. */
struct listed_lamps {
    struct light *lamps;
    size_t count;
    size_t listed; /* the first so many are in the file; the rest count as indirect light */
};

/* The caller frees `lamps`. */
struct listed_lamps listed_choose(const struct lights *lights);

struct probe_light listed_describe(const struct light *lamp, const struct geometry *geometry,
                                   const struct survey *survey);

/* For up to FAN_MOST_SITES probes, fills visibilities[probe * listed + lamp]: 0 to 127, and 0
 * too where the lamp's light is too faint to see. */
void listed_visibilities(const struct listed_lamps *lamps, const struct world *world,
                         const struct survey *survey, struct rays *rays, const vec3 *positions,
                         size_t count, uint8_t *visibilities);

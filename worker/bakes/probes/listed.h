/* The lamps that a .probe file names. The game draws their direct light itself, at full strength
 * wherever they are listed, and as one light between them. */
#pragma once

#include "worker/bakes/lattice/lattice.h"
#include "worker/bakes/survey.h"
#include "worker/formats/probe_file.h"

enum {
    LISTED_MOST = 4
};

/* The scene's lamps whose direct light is baked, most important first if the file cannot name all.
 */
struct listed_lamps {
    struct light *lamps;
    size_t count;
    size_t named; /* the first so many are in the file; the rest count as indirect light */
};

/* One probe's lamps, in the order of their numbers. */
struct listing {
    float brightness; /* the mean radiance that they give it */
    uint32_t count;
    struct probe_sighting sightings[LISTED_MOST];
};

/* `bounds` are the scene's. The caller frees `lamps`. */
struct listed_lamps listed_choose(const struct lights *lights, struct box bounds);

/* `meter` is as from settings_meter. */
struct probe_light listed_describe(const struct light *lamp, const struct geometry *geometry,
                                   const struct survey *survey, float meter);

/* Fills a listing for each of the group's probes, and adds the light of the named lamps that it
 * leaves out to the probe's own. */
void listed_find(const struct listed_lamps *lamps, const struct world *world,
                 const struct survey *survey, const struct lattice_group *group,
                 struct listing *listings);

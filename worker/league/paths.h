/* Where a bake's files go in the game. */
#pragma once

#include "worker/league/map.h"

/* All are owned, and are plain relative paths that are safe in an archive. */
struct game_paths {
    char *map;    /* such as Maps/MapGeometry/Map12/Base; NULL if the job has none of its files */
    char *folder; /* of the lightmaps and the grid */
};

/* Takes them from the settings, or else from what the map's files say. A guess costs a warning.
 * Call paths_free even after a failure. */
bool paths_find(struct game_paths *paths, const struct map *map, const struct settings *settings,
                struct report *report, struct error *error);
void paths_free(struct game_paths *paths);

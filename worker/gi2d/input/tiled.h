/* Tiled's JSON maps enter as our own scenes, so that one reader serves both. */
#pragma once

#include "worker/gi2d/input/entry.h"
#include "worker/input/files.h"

bool tiled_is_map(const json_t *json);

/* A new scene, which is of no use after a fault. */
json_t *tiled_convert(const struct entry *map, const struct files *files, struct report *report);

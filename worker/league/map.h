/* A map's files among those of a job. */
#pragma once

#include "worker/input/files.h"
#include "worker/league/bin.h"
#include "worker/league/mapgeo.h"

struct map {
    const struct files *files;
    const struct file *mapgeo_file, *bin_file; /* NULL if the job has none */
    struct mapgeo mapgeo;                      /* these two are then empty */
    struct bin bin;
};

bool map_is_mapgeo(const struct file *file);

/* Reads the scene if it is a .mapgeo, and the materials.bin if there is one. Errors name the file.
 * Call map_close even after a failure. */
bool map_open(struct map *map, const struct files *files, struct error *error);
void map_close(struct map *map);

/* The scene's file name with ".materials.bin" for its extension, for the caller to free. */
char *map_bin_name(const struct map *map);

/* The MapContainer object, and its component of a class; NULL if absent. */
struct bin_value *map_container(const struct map *map);
struct bin_value *map_component(const struct map *map, const char *class);

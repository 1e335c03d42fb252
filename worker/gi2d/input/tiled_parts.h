/* What the parts of tiled_convert share. */
#pragma once

#include "worker/gi2d/input/tiled.h"

/* Of any coordinate, in the map's pixels or tiles. */
#define TILED_FARTHEST 1e8

struct tiled {
    const struct files *files;
    struct report *report;
    double tile[2], height; /* in pixels. Our Y is the height less Tiled's */
    double bounds[4];       /* of the tile layers' chunks; empty if there are none */
    double cells;           /* decoded so far */
    json_t *occluders, *lights, *shades, *templates;
    struct names skipped; /* objects that have a shape, but a class that means nothing here */
};

enum role {
    ROLE_UNKNOWN,
    ROLE_NONE,
    ROLE_OCCLUDER,
    ROLE_LIGHT,
    ROLE_SHADE
};

/* What a layer or object gets from the layers that it is in, and from its own fields. */
struct heritage {
    double offset[2];
    enum role role;
    bool hidden;
    json_t *properties; /* owned; by lower-case name, with values as our scenes have them */
};

/* tiled_meaning.c */
struct heritage tiled_inherit(const struct heritage *parent, const struct entry *entry);
/* Adds the properties that the entry sets. */
void tiled_add_properties(json_t *properties, const struct entry *entry);
/* The role that the words of a name or class suggest. */
enum role tiled_role_of(const char *text);
/* Its class, which Tiled has kept under two keys. */
const char *tiled_class_of(const struct entry *entry);
/* Copies those of the properties `keys`, which have spaces between them, that are set. */
void tiled_copy(json_t *into, const json_t *properties, const char *keys);
#define TILED_MATERIAL "albedo transmission emission intensity"
#define TILED_LIGHT "type color falloff radius direction inner_angle outer_angle angle"

/* tiled_tiles.c: a new "tiles" shape, or NULL if the layer is empty. `full` is set if no tile is.
 */
json_t *tiled_read_tiles(struct tiled *tiled, const struct entry *layer,
                         const struct heritage *heritage, bool *full);
/* Widens tiled->bounds to the chunks of an infinite map's layer. */
void tiled_measure(struct tiled *tiled, const struct entry *layer);

/* tiled_objects.c */
void tiled_read_objects(struct tiled *tiled, const struct entry *layer,
                        const struct heritage *heritage);

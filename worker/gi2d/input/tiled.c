#include "worker/gi2d/input/tiled_parts.h"

#include <string.h>

#define MOST_NESTING 32

struct walk {
    struct tiled tiled;
    bool
        guessing; /* on the second pass, which is for a map that marks no layer of tiles as walls */
    bool found_walls;
    struct names guessed;
};

bool tiled_is_map(const json_t *json)
{
    return json_object_get(json, "tilewidth") || json_object_get(json, "tiledversion");
}

static void read_tile_layer(struct walk *walk, const struct entry *layer,
                            const struct heritage *heritage)
{
    tiled_measure(&walk->tiled, layer);
    bool full = false, shade = heritage->role == ROLE_SHADE;
    if (walk->guessing ? heritage->role != ROLE_UNKNOWN || heritage->hidden
                       : heritage->role != ROLE_OCCLUDER && !shade)
        return;
    walk->found_walls |= !shade;
    json_t *shape = tiled_read_tiles(&walk->tiled, layer, heritage, &full);
    if (shape && !(walk->guessing && full)) {
        tiled_copy(shape, heritage->properties, shade ? "" : TILED_MATERIAL);
        json_array_append(shade ? walk->tiled.shades : walk->tiled.occluders, shape);
        if (walk->guessing)
            names_add(&walk->guessed, entry_text(layer, "name", ""), NULL);
    }
    json_decref(shape);
}

static void read_layers(struct walk *walk, const struct entry *parent,
                        const struct heritage *inherited, int depth)
{
    if (depth > MOST_NESTING)
        entry_fail(parent, ERROR_TOO_LARGE, "groups are limited to a depth of %d", MOST_NESTING);
    for (size_t i = 0; i < entry_count(parent, "layers"); i++) {
        struct entry layer = entry_item(parent, "layers", i);
        struct heritage heritage = tiled_inherit(inherited, &layer);
        const char *type = entry_text(&layer, "type", NULL);
        if (strcmp(type, "group") == 0)
            read_layers(walk, &layer, &heritage, depth + 1);
        else if (strcmp(type, "tilelayer") == 0)
            read_tile_layer(walk, &layer, &heritage);
        else if (strcmp(type, "objectgroup") != 0 && strcmp(type, "imagelayer") != 0)
            entry_fail(&layer, ERROR_BAD_INPUT,
                       "type must be tilelayer, objectgroup, imagelayer or group");
        else if (!walk->guessing)
            tiled_read_objects(&walk->tiled, &layer, &heritage);
        json_decref(heritage.properties);
    }
}

static void read_map_properties(const struct entry *map, json_t *scene)
{
    json_t *properties = json_object();
    tiled_add_properties(properties, map);
    tiled_copy(scene, properties, "floor");
    json_t *color = json_object_get(properties, "skylight");
    json_t *intensity = json_object_get(properties, "skylight_intensity");
    if (color || intensity)
        json_object_set_new(scene, "skylights",
                            json_pack("[{sO* sO*}]", "color", color, "intensity", intensity));
    json_decref(properties);
}

static void warn_of_guesses(const struct walk *walk, const struct entry *map)
{
    if (walk->guessed.count)
        report_warn(walk->tiled.report,
                    "%s marks no tile layer as walls, so the tiles of %s are taken as walls. Give "
                    "a layer the property occluder, true or false, to choose.",
                    map->place, walk->guessed.text);
    if (walk->tiled.skipped.count)
        report_warn(walk->tiled.report,
                    "%s has objects of other classes, which cast no shadows: %s. Give one, or its "
                    "layer, the property occluder to choose.",
                    map->place, walk->tiled.skipped.text);
}

json_t *tiled_convert(const struct entry *map, const struct files *files, struct report *report)
{
    if (strcmp(entry_text(map, "type", "map"), "map") != 0)
        entry_fail(map, ERROR_BAD_INPUT, "type must be map: this is another of Tiled's files");
    if (strcmp(entry_text(map, "orientation", "orthogonal"), "orthogonal") != 0)
        entry_fail(map, ERROR_BAD_INPUT, "orientation must be orthogonal");
    struct walk walk = {.tiled = {.files = files,
                                  .report = report,
                                  .bounds = {INFINITY, INFINITY, -INFINITY, -INFINITY},
                                  .occluders = json_array(),
                                  .lights = json_array(),
                                  .shades = json_array(),
                                  .templates = json_object()}};
    struct tiled *tiled = &walk.tiled;
    tiled->tile[0] = entry_number(map, "tilewidth", 1, 1e4, REQUIRED);
    tiled->tile[1] = entry_number(map, "tileheight", 1, 1e4, REQUIRED);
    double width = tiled->tile[0] * entry_number(map, "width", 0, TILED_FARTHEST, REQUIRED);
    tiled->height = tiled->tile[1] * entry_number(map, "height", 0, TILED_FARTHEST, REQUIRED);
    read_layers(&walk, map, &(struct heritage){0}, 0);
    walk.guessing = !walk.found_walls;
    if (walk.guessing)
        read_layers(&walk, map, &(struct heritage){0}, 0);
    warn_of_guesses(&walk, map);

    const double whole[4] = {0, 0, width, tiled->height};
    const double *bounds = isinf(tiled->bounds[0]) ? whole : tiled->bounds;
    json_t *scene = json_pack("{s[ffff] so so so}", "bounds", bounds[0], bounds[1], bounds[2],
                              bounds[3], "occluders", tiled->occluders, "lights", tiled->lights,
                              "skylight_masks", tiled->shades);
    read_map_properties(map, scene);
    json_decref(tiled->templates);
    return scene;
}

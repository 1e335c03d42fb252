/* What the parts of league_to_gltf share. */
#pragma once

#include "worker/input/converter.h"
#include "worker/league/assets.h"
#include "worker/league/map.h"
#include "worker/league/shapes.h"

struct importer {
    struct converter out; /* its tables `material_of` and `image_of` have keys of our own */
    struct map map;
    struct shapes shapes;
    struct assets assets;
    struct names unknown_materials, lost_textures;
};

/* import_material.c: gives a submesh's primitive its material. */
bool import_material(struct importer *importer, const struct mapgeo_mesh *mesh, struct bytes name,
                     json_t *primitive);

/* A new JSON string, whatever the bytes. */
json_t *import_text(struct bytes text);

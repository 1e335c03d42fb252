/* The StaticMaterialDef objects of a materials.bin. */
#pragma once

#include "worker/league/bin.h"

/* A texture's path, or only its hash; neither if there is none. */
struct asset {
    struct bytes path;
    uint64_t hash;
};

struct game_material {
    struct asset diffuse;
    bool clamped[2];
    float tint[3];      /* 0.5 changes nothing */
    float alpha_cutoff; /* 0 if alpha is not tested */
    bool blended, two_sided;
};

/* `object` may be NULL, for a plain grey. */
struct game_material material_read(const struct bin_value *object);

/* Whether it has the macro NO_BAKED_LIGHTING, and so ignores lightmaps. */
bool material_is_unlit(const struct bin_value *object);

/* Why the game may lack the shader that it would need without that macro; NULL if it has it. */
const char *material_hindrance(const struct bin_value *object);

void material_make_lit(struct bin_value *object);

/* A model's materials as a bake sees them. */
#pragma once

#include "worker/gltf/model.h"
#include "worker/gltf/textures.h"

/* From a vertex's TEXCOORD_`set` to a place in a texture. */
struct mapping {
    size_t set;
    vec2 u_axis, v_axis, offset;
};

/* What flattening needs to know about a material. */
struct surface {
    uint32_t number; /* in surfaces.materials */
    struct mapping albedo_mapping, emission_mapping;
    bool has_plain_albedo; /* a rule set it, so vertex colours give only alpha */
};

struct surfaces {
    struct surface *items;            /* by primitive.material */
    ARRAY(struct material) materials; /* those in use */
    ARRAY(char) names;
    struct textures textures;
    float brightest_emission;
};

/* Call surfaces_free even after a failure. */
bool surfaces_read(struct surfaces *surfaces, const struct model *model,
                   const struct settings *settings, struct pool *pool, struct report *report,
                   struct error *error);
void surfaces_free(struct surfaces *surfaces);

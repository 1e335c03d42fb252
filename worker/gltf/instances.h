/* The table of a model's placed meshes, with what extras and rules say about each. */
#pragma once

#include "worker/gltf/pose.h"

struct instances {
    struct instance *items; /* one for each of the model's copies */
    uint32_t *users;        /* the user that each belongs to */
    ARRAY(char) names;
    double origin[3]; /* see struct geometry */
    bool has_uv2;     /* some instance does */
};

struct instances instances_list(const struct model *model, const struct pose *poses,
                                const struct settings *settings, struct report *report);
void instances_free(struct instances *instances);

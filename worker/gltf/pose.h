/* Skins and morph targets, as the file leaves them with no animation playing. */
#pragma once

#include "worker/gltf/model.h"

struct morph {
    size_t target;
    float weight;
};

/* Its arrays belong to the document. */
struct pose {
    const struct morph *morphs; /* those with weight */
    size_t morph_count;
    const struct affine *joints; /* from the mesh's space to the world; NULL without a skin */
    size_t joint_count;
};

/* One for each of the model's users, for the caller to free. */
struct pose *poses_read(struct model *model, struct error *error);

/* Which joints move a primitive's vertices, four to a set. */
#define MAX_JOINT_SETS 4
struct influences {
    const struct accessor *joints[MAX_JOINT_SETS], *weights[MAX_JOINT_SETS];
};
struct influences pose_influences(const struct primitive *primitive);

/* Moves one vertex by the morph targets. */
void pose_morph(const struct pose *pose, const struct primitive *primitive, size_t element,
                vec3 *position, vec3 *normal);

/* The blend of one vertex's joints. False if none has weight. */
bool pose_skin(const struct pose *pose, const struct influences *influences, size_t element,
               struct affine *blend);

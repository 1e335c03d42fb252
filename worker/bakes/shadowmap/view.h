/* How a light sees the scene. docs/shadows.md has the conventions. */
#pragma once

#include "worker/scene/scene.h"

enum projection {
    PROJECTION_ORTHOGRAPHIC,
    PROJECTION_PERSPECTIVE,
    PROJECTION_CUBE
};

/* One face of a map, in the scene's shifted space. */
struct view {
    enum projection projection;
    int size;
    vec3 eye, right, down, forward; /* the last three are unit */
    vec2 half_size;                 /* of the picture; for a perspective, at a distance of 1 */
    float near, far;                /* from the eye, along `forward` */
};

int view_face_count(const struct light *light);

/* A `size` of 0 is the default for the light's projection. */
int view_size(const struct light *light, int size);
struct view view_of(const struct light *light, int face, int size, const struct geometry *geometry);

/* The ray through a texel's centre. Its length along `forward` is 1. */
void view_ray(const struct view *view, int column, int row, vec3 *origin, vec3 *direction);

/* Column-major. It takes a point of the world to (u w, v w, depth, w). */
void view_matrix(const struct view *view, const struct geometry *geometry, double matrix[16]);

/* In units of depth, at w = 1. */
float view_bias(const struct view *view);

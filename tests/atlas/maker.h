/* Geometry for tests. No two triangles share a vertex, so the atlas has to weld them. */
#pragma once

#include "common/memory.h"
#include "worker/scene/scene.h"

/* {0} is empty. */
struct maker {
    ARRAY(vec3) positions, normals;
    ARRAY(vec2) uvs;
    ARRAY(struct triangle) triangles;
    ARRAY(struct instance) instances;
    ARRAY(char) names;
    size_t mesh_count;
    struct geometry geometry;
};

/* Starts a new lightmapped mesh, to which the shapes below add. */
struct instance *maker_mesh(struct maker *maker, const char *name);

void maker_triangle(struct maker *maker, vec3 a, vec3 b, vec3 c);

/* Faces along u x v. */
void maker_quad(struct maker *maker, vec3 corner, vec3 u, vec3 v);

/* A square that faces up, with its corner at x. Its TEXCOORD_1 spans the given box. */
void maker_tile(struct maker *maker, float x, float side, vec2 uv_min, vec2 uv_max);

void maker_box(struct maker *maker, vec3 corner, vec3 size);

/* A smooth grid of quads over `shape`, which takes u and v from 0 to 1. */
void maker_sheet(struct maker *maker, vec3 (*shape)(float u, float v), int columns, int rows,
                 float scale, vec3 offset);

/* Shapes for maker_sheet, each about 1 across. */
vec3 shape_plane(float u, float v);
vec3 shape_sphere(float u, float v);
vec3 shape_tube(float u, float v);
vec3 shape_torus(float u, float v);
vec3 shape_helix(float u, float v); /* a gentle ramp that winds over itself three times */
vec3 shape_hills(float u, float v);

/* Places the mesh of an instance once more. */
struct instance *maker_copy(struct maker *maker, size_t instance, vec3 scale, vec3 offset);

/* Valid until the maker changes. */
const struct geometry *maker_geometry(struct maker *maker);
void maker_free(struct maker *maker);

/* Builds small glTF scenes. JSON is written with single quotes. */
#pragma once

#include "worker/base/bytes.h"
#include "worker/base/vec.h"

#include <jansson.h>

struct level;

struct level *level_new(void);
/* With a square floor at the origin, as "node0". */
struct level *level_new_floor(float size);

/* Frees the level, and returns it as a .gltf file. */
struct buffer level_finish(struct level *level);

json_t *quoted_json(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Later meshes get this material; at first it is black. `more` is further keys, or "". */
void level_material(struct level *level, float albedo, const char *more);
/* Takes the object. */
void level_material_json(struct level *level, json_t *material);
/* Adds a texture of RGBA pixels, one row high. Textures count from 0. */
void level_texture(struct level *level, const uint8_t *pixels, int width);

/* Each adds to the open mesh. A quad faces along u x v, and its TEXCOORD_0 runs from 0 to 1. */
void level_triangle(struct level *level, const vec3 corners[3], const vec3 *normals);
void level_quad(struct level *level, vec3 corner, vec3 u, vec3 v);
void level_floor(struct level *level, vec3 center, float width, float depth);
void level_box(struct level *level, vec3 center, vec3 size, float turn, bool inward);
/* Smooth. With a negative radius it faces inward. */
void level_sphere(struct level *level, vec3 center, float radius, int segments, int rings);

/* Gives the last quad a TEXCOORD_1 in the same way. */
void level_uv2(struct level *level, vec2 corner, vec2 u, vec2 v);

/* Closes the open mesh. Meshes count from 0. */
void level_mesh(struct level *level);

/* Adds a node with these keys, and returns its number. Nodes that no other lists are roots. */
int level_node(struct level *level, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Closes the open mesh and places it once. */
void level_place(struct level *level);
/* The same, but it only blocks and bounces light. */
void level_place_unbaked(struct level *level);

/* Adds a light with these keys, and no node. Lights count from 0. */
void level_light(struct level *level, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Places the last light. */
void level_aim(struct level *level, vec3 position, vec3 direction);
void level_sun(struct level *level, float lux, vec3 direction);
void level_lamp(struct level *level, float candela, vec3 position);

#define DOWN ((vec3){0, -1, 0})
#define UP ((vec3){0, 1, 0})
#define ORIGIN ((vec3){0, 0, 0})

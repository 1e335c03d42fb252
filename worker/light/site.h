/* A place that receives light. */
#pragma once

#include "worker/scene/scene.h"

struct site {
    vec3 position; /* clear of its surface */
    vec3 normal;   /* unit and interpolated; zero for a point in the air */
    vec3 face;     /* the triangle's own unit normal, on the same side */
    /* Rays start anywhere in position + span_u * s + span_v * t, with s and t within a half. */
    vec3 span_u, span_v;
    float clearance;  /* how far `position` is from the surface */
    uint32_t pattern; /* from pattern_place */
};

/* A triangle's corners, ready for making many sites. */
struct facet {
    vec3 corner, edge1, edge2; /* corner 0, and from there to corners 1 and 2 */
    vec3 face, normals[3];
    bool smooth;
    /* The least distance from the plane that rounding cannot undo. It grows with the coordinates,
     * so that scenes of any scale bake alike. */
    float clearance;
};

struct facet facet_load(const struct geometry *geometry, uint32_t triangle);

/* `at` holds the weights of corners 1 and 2. */
static inline vec3 facet_point(const struct facet *facet, vec2 at)
{
    return v3_madd(v3_madd(facet->corner, facet->edge1, at.x), facet->edge2, at.y);
}

/* A site on the front, with no span. */
struct site facet_site(const struct facet *facet, vec2 at);

/* The least weight of each corner that keeps a point `margin` from the opposite edge, or as far
 * as a small triangle allows. A point on an edge could as well be behind the wall that meets it. */
vec3 facet_inset(const struct facet *facet, float margin);
vec2 facet_keep_inside(vec2 at, vec3 inset);

static inline bool site_is_in_air(const struct site *site)
{
    return site->normal.x == 0 && site->normal.y == 0 && site->normal.z == 0;
}

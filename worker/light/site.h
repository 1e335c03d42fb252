/* A place that receives light. */
#pragma once

#include "worker/scene/scene.h"

/* 16 to 32 units in the last place of the largest coordinate. */
#define CLEARANCE 0x1p-19f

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

INLINED struct facet facet_load(const struct geometry *geometry, uint32_t triangle)
{
    const uint32_t *corners = geometry->triangles[triangle].corners;
    vec3 a = geometry->positions[corners[0]], b = geometry->positions[corners[1]],
         c = geometry->positions[corners[2]];
    struct facet facet = {.corner = a, .edge1 = v3_sub(b, a), .edge2 = v3_sub(c, a)};
    facet.face = v3_normalize(v3_cross(facet.edge1, facet.edge2));
    facet.clearance = v3_largest(v3_max(v3_abs(a), v3_max(v3_abs(b), v3_abs(c)))) * CLEARANCE;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        vec3 normal = geometry->normals[corners[i]];
        float agreement = v3_dot(normal, facet.face);
        /* A normal that is missing, or points into its own face, cannot be lit along. */
        facet.normals[i] = agreement > 0.01f ? normal : facet.face;
        facet.smooth |= agreement > 0.01f && agreement < 0.99999f;
    }
    return facet;
}

/* `at` holds the weights of corners 1 and 2. */
static inline vec3 facet_point(const struct facet *facet, vec2 at)
{
    return v3_madd(v3_madd(facet->corner, facet->edge1, at.x), facet->edge2, at.y);
}

/* A site on the front, with no span. */
INLINED struct site facet_site(const struct facet *facet, vec2 at)
{
    struct site site = {.position = v3_madd(facet_point(facet, at), facet->face, facet->clearance),
                        .normal = facet->face,
                        .face = facet->face,
                        .clearance = facet->clearance};
    if (facet->smooth) {
        vec3 normal = v3_scale(facet->normals[0], 1 - at.x - at.y);
        normal = v3_madd(v3_madd(normal, facet->normals[1], at.x), facet->normals[2], at.y);
        site.normal = v3_normalize(normal);
    }
    return site;
}

/* The same place on the other side. */
static inline struct site site_flipped(struct site site)
{
    site.position = v3_madd(site.position, site.face, -2 * site.clearance);
    site.normal = v3_scale(site.normal, -1);
    site.face = v3_scale(site.face, -1);
    return site;
}

/* The least weight of each corner that keeps a point `margin` from the opposite edge, or as far
 * as a small triangle allows. A point on an edge could as well be behind the wall that meets it. */
INLINED vec3 facet_inset(const struct facet *facet, float margin)
{
    vec3 edges = {v3_length(v3_sub(facet->edge2, facet->edge1)), v3_length(facet->edge2),
                  v3_length(facet->edge1)};
    float twice_area = v3_length(v3_cross(facet->edge1, facet->edge2));
    return v3_min(v3_scale(edges, margin / twice_area), v3_splat(0.25f));
}

INLINED vec2 facet_keep_inside(vec2 at, vec3 inset)
{
    vec3 spare = v3_sub((vec3){1 - at.x - at.y, at.x, at.y}, inset);
    if (spare.x >= 0 && spare.y >= 0 && spare.z >= 0)
        return at;
    spare = v3_max(spare, v3_splat(0));
    vec3 weights = v3_madd(inset, spare, (1 / 3.0f - v3_mean(inset)) / v3_mean(spare));
    return (vec2){weights.y, weights.z};
}

static inline bool site_is_in_air(const struct site *site)
{
    return site->normal.x == 0 && site->normal.y == 0 && site->normal.z == 0;
}

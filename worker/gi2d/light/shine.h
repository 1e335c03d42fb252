/* One source's light on a group of points, with exact shadows from a short list of edges. */
#pragma once

#include "worker/gi2d/light/shaft.h"

enum {
    GROUP_SIDE = 8,
    GROUP_POINTS = GROUP_SIDE * GROUP_SIDE
};

/* Points that lie close together. Spare ones may be anywhere: their light is not read. */
struct group {
    float x[GROUP_POINTS], y[GROUP_POINTS];
    float light[3][GROUP_POINTS]; /* the mean radiance that arrives */
    struct rect bounds;           /* of the points in use; may be empty */
    struct group_faces *faces;    /* NULL unless they lie on walls */
};

struct group_faces {
    float x[GROUP_POINTS], y[GROUP_POINTS]; /* normals */
    float light[3][GROUP_POINTS];           /* as above, weighted by the cosine */
};

static inline vec3 group_light(float light[3][GROUP_POINTS], int point)
{
    return (vec3){light[0][point], light[1][point], light[2][point]};
}

static inline void group_set_light(float light[3][GROUP_POINTS], int point, vec3 value)
{
    light[0][point] = value.x;
    light[1][point] = value.y;
    light[2][point] = value.z;
}

/* The stretch of a source that an edge covers, as each point sees it. */
struct shadow {
    float low[GROUP_POINTS], high[GROUP_POINTS];
};

/* For one thread. Start with {0}, and end with shine_clear. */
struct shine_scratch {
    ARRAY(struct shadow) shadows;
    gap_list gaps;
};

/* Adds to the group's light. */
void shine(const struct plane *plane, const struct source *source, const struct blocker *blockers,
           size_t count, struct group *group, struct shine_scratch *scratch);

void shine_clear(struct shine_scratch *scratch);

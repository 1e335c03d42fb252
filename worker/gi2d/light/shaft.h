/* The space between a source and a rectangle of receivers. It picks the edges that may shadow them,
 * and finds out when those hide the source altogether. */
#pragma once

#include "worker/gi2d/light/gaps.h"
#include "worker/gi2d/plane.h"

enum {
    SHAFT_MOST_VIEWS = 12
};

/* What one point at either end of the shaft sees of the other end. */
struct shaft_view {
    bool from_source;
    double across;
    gap_list gaps;
};

typedef float fences __attribute__((vector_size(16)));

/* Start with {0}, and end with shaft_clear. In its own coordinates U runs from the rectangle's
 * centre to the source's, and V across. They are doubles because a sun is very far away. */
struct shaft {
    const struct source *source;
    struct rect area;
    double center[2], axis[2];
    /* Four lines around it, in the plane's coordinates: it has x * X + y * Y <= at for each. */
    fences fence_x, fence_y, fence_at;
    double near_u, far_u;         /* the stretch that is clear of both ends */
    double near_width, far_width; /* half its width at those two */
    int view_count, open_views;
    struct shaft_view views[SHAFT_MOST_VIEWS];
};

void shaft_start(struct shaft *shaft, const struct source *source, struct rect area);
void shaft_clear(struct shaft *shaft);

bool shaft_meets(const struct shaft *shaft, struct rect bounds);

/* An edge that may cast a shadow. */
struct blocker {
    vec2 a, b;
    const vec3 *tint; /* NULL if it is solid */
};

/* Copies those of the blockers that meet the shaft, and returns how many. */
size_t shaft_sift(const struct shaft *shaft, const struct blocker *blockers, size_t count,
                  struct blocker *kept);

/* Whether one that meets it may change the light in the rectangle, given those before it. */
bool shaft_take(struct shaft *shaft, const struct blocker *edge);

/* For a point source: draws the sides in to what is still open. */
void shaft_narrow(struct shaft *shaft);

static inline bool shaft_is_closed(const struct shaft *shaft)
{
    return shaft->view_count && !shaft->open_views;
}

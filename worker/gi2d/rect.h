/* Rectangles along the axes, and what vec.h lacks for work in the plane. */
#pragma once

#include "worker/base/vec.h"

struct rect {
    vec2 min, max;
};

static inline float v2_length(vec2 a)
{
    return sqrtf(v2_dot(a, a));
}

/* A vector too short to have a direction gives zero. */
static inline vec2 v2_normalize(vec2 a)
{
    return v2_scale(a, 1 / sqrtf(maxf(v2_dot(a, a), FLT_MIN)));
}

/* a + b * s */
static inline vec2 v2_madd(vec2 a, vec2 b, float s)
{
    return v2_add(a, v2_scale(b, s));
}

/* Where between `a` (0) and `b` (1) a segment comes nearest to `point`. */
static inline float v2_nearest_share(vec2 a, vec2 b, vec2 point)
{
    vec2 along = v2_sub(b, a);
    return clampf(v2_dot(v2_sub(point, a), along) * (1 / v2_dot(along, along)), 0, 1);
}

/* The angle of (x, y), for y >= 0, to within 1e-5 (Abramowitz and Stegun, 4.4.47). */
INLINED float angle_of(float x, float y)
{
    float z = minf(fabsf(x), y) / maxf(maxf(fabsf(x), y), FLT_MIN), z2 = z * z;
    float angle = z * (0.999866f +
                       z2 * (-0.3302995f + z2 * (0.180141f + z2 * (-0.085133f + z2 * 0.0208351f))));
    angle = y > fabsf(x) ? PI / 2 - angle : angle;
    return x < 0 ? PI - angle : angle;
}

static inline struct rect rect_empty(void)
{
    return (struct rect){{FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX}};
}

static inline bool rect_is_empty(struct rect rect)
{
    return rect.min.x > rect.max.x;
}

static inline struct rect rect_join(struct rect a, struct rect b)
{
    return (struct rect){{minf(a.min.x, b.min.x), minf(a.min.y, b.min.y)},
                         {maxf(a.max.x, b.max.x), maxf(a.max.y, b.max.y)}};
}

static inline struct rect rect_grow(struct rect rect, vec2 point)
{
    return rect_join(rect, (struct rect){point, point});
}

static inline struct rect rect_between(vec2 a, vec2 b)
{
    return rect_grow((struct rect){a, a}, b);
}

static inline struct rect rect_widen(struct rect rect, float by)
{
    return (struct rect){{rect.min.x - by, rect.min.y - by}, {rect.max.x + by, rect.max.y + by}};
}

static inline vec2 rect_center(struct rect rect)
{
    return v2_scale(v2_add(rect.min, rect.max), 0.5f);
}

static inline vec2 rect_size(struct rect rect)
{
    return v2_sub(rect.max, rect.min);
}

static inline bool rects_meet(struct rect a, struct rect b)
{
    return (a.min.x <= b.max.x) & (b.min.x <= a.max.x) & (a.min.y <= b.max.y) &
           (b.min.y <= a.max.y);
}

static inline float rects_distance_squared(struct rect a, struct rect b)
{
    vec2 gap = {maxf(maxf(a.min.x - b.max.x, b.min.x - a.max.x), 0),
                maxf(maxf(a.min.y - b.max.y, b.min.y - a.max.y), 0)};
    return v2_dot(gap, gap);
}

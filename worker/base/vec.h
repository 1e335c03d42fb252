/* Small vectors, boxes and scalar helpers. */
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>

#define PI 3.14159265358979323846f

/* Compiles a function's loops once more for AVX2, chosen when the program starts. Both versions
 * give the same bits, as nothing is reordered or fused. */
#ifdef __x86_64__
#define WIDE_KERNEL __attribute__((target_clones("avx2", "default")))
#else
#define WIDE_KERNEL
#endif

/* For the body of such a loop, and others where a call would cost as much as the work. */
#define INLINED static inline __attribute__((always_inline))

typedef struct {
    float x, y;
} vec2;

typedef struct {
    float x, y, z;
} vec3;

struct box {
    vec3 min, max;
};

/* Unlike fminf and fmaxf these are one instruction. If either is NaN they give `b`. */
static inline float minf(float a, float b)
{
    return a < b ? a : b;
}
static inline float maxf(float a, float b)
{
    return a > b ? a : b;
}
/* NaN gives `low`. */
static inline float clampf(float x, float low, float high)
{
    return minf(maxf(x, low), high);
}
static inline int mini(int a, int b)
{
    return a < b ? a : b;
}
static inline int maxi(int a, int b)
{
    return a > b ? a : b;
}
static inline int clampi(int x, int low, int high)
{
    return mini(maxi(x, low), high);
}

/* For qsort. */
static inline int floats_ascending(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static inline vec2 v2_add(vec2 a, vec2 b)
{
    return (vec2){a.x + b.x, a.y + b.y};
}
static inline vec2 v2_sub(vec2 a, vec2 b)
{
    return (vec2){a.x - b.x, a.y - b.y};
}
static inline vec2 v2_scale(vec2 a, float s)
{
    return (vec2){a.x * s, a.y * s};
}
static inline float v2_dot(vec2 a, vec2 b)
{
    return a.x * b.x + a.y * b.y;
}
static inline float v2_cross(vec2 a, vec2 b)
{
    return a.x * b.y - a.y * b.x;
}
static inline vec2 v2_lerp(vec2 a, vec2 b, float t)
{
    return v2_add(a, v2_scale(v2_sub(b, a), t));
}

/* The point of a triangle where corners `b` and `c` have the weights `at`. */
static inline vec2 v2_on_triangle(vec2 a, vec2 b, vec2 c, vec2 at)
{
    return v2_add(v2_lerp(a, b, at.x), v2_scale(v2_sub(c, a), at.y));
}

static inline vec3 v3_splat(float s)
{
    return (vec3){s, s, s};
}
static inline vec3 v3_from(const float v[3])
{
    return (vec3){v[0], v[1], v[2]};
}
static inline vec3 v3_add(vec3 a, vec3 b)
{
    return (vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}
static inline vec3 v3_sub(vec3 a, vec3 b)
{
    return (vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}
static inline vec3 v3_mul(vec3 a, vec3 b)
{
    return (vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}
static inline vec3 v3_scale(vec3 a, float s)
{
    return (vec3){a.x * s, a.y * s, a.z * s};
}
/* a + b * s */
static inline vec3 v3_madd(vec3 a, vec3 b, float s)
{
    return v3_add(a, v3_scale(b, s));
}
static inline vec3 v3_lerp(vec3 a, vec3 b, float t)
{
    return v3_madd(a, v3_sub(b, a), t);
}
static inline float v3_dot(vec3 a, vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
static inline float v3_length(vec3 a)
{
    return sqrtf(v3_dot(a, a));
}
static inline float v3_largest(vec3 a)
{
    return maxf(a.x, maxf(a.y, a.z));
}
static inline float v3_mean(vec3 a)
{
    return (a.x + a.y + a.z) * (1.0f / 3);
}
static inline float v3_axis(vec3 a, int axis)
{
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}
static inline vec3 v3_abs(vec3 a)
{
    return (vec3){fabsf(a.x), fabsf(a.y), fabsf(a.z)};
}
static inline vec3 v3_min(vec3 a, vec3 b)
{
    return (vec3){minf(a.x, b.x), minf(a.y, b.y), minf(a.z, b.z)};
}
static inline vec3 v3_max(vec3 a, vec3 b)
{
    return (vec3){maxf(a.x, b.x), maxf(a.y, b.y), maxf(a.z, b.z)};
}

static inline vec3 v3_cross(vec3 a, vec3 b)
{
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* A vector too short to have a direction gives zero. */
static inline vec3 v3_normalize(vec3 a)
{
    float squared = v3_dot(a, a);
    return squared > FLT_MIN ? v3_scale(a, 1 / sqrtf(squared)) : v3_splat(0);
}

/* Completes a right-handed basis around a unit normal (Duff et al. 2017). */
static inline void v3_basis(vec3 n, vec3 *tangent, vec3 *bitangent)
{
    float sign = copysignf(1, n.z), a = -1 / (sign + n.z), b = n.x * n.y * a;
    *tangent = (vec3){1 + sign * n.x * n.x * a, sign * b, -sign * n.x};
    *bitangent = (vec3){b, sign + n.y * n.y * a, -n.y};
}

static inline struct box box_empty(void)
{
    return (struct box){v3_splat(FLT_MAX), v3_splat(-FLT_MAX)};
}
static inline struct box box_grow(struct box box, vec3 point)
{
    return (struct box){v3_min(box.min, point), v3_max(box.max, point)};
}
static inline vec3 box_size(struct box box)
{
    return v3_sub(box.max, box.min);
}
/* 0 inside it. */
static inline float box_distance(struct box box, vec3 point)
{
    return v3_length(v3_max(v3_max(v3_sub(box.min, point), v3_sub(point, box.max)), v3_splat(0)));
}

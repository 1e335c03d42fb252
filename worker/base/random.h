/* Random numbers are hashes of where they are used, never a generator's state, so that no result
 * depends on which thread or worker computes it. */
#pragma once

#include "worker/base/vec.h"

#include <stdint.h>
#include <string.h>

static inline uint32_t random_hash(uint32_t x)
{
    x = (x ^ (x >> 16)) * 0x85ebca6bU;
    x = (x ^ (x >> 13)) * 0xc2b2ae35U;
    return x ^ (x >> 16);
}

static inline uint32_t random_mix(uint32_t a, uint32_t b)
{
    return random_hash(a * 0x9e3779b1U + b + 1);
}

static inline uint32_t random_of_vec3(vec3 v)
{
    uint32_t bits[3];
    memcpy(bits, &v, sizeof bits);
    return random_hash(bits[0] * 0x9e3779b1U + bits[1] * 0x7feb352dU + bits[2]);
}

/* From 0 to just under 1. */
static inline float random_unit(uint32_t hash)
{
    return (float)(int32_t)(hash >> 8) * 0x1p-24f;
}

/* Two 16-bit fractions. */
static inline vec2 random_pair(uint32_t hash)
{
    return (vec2){((float)(int32_t)(hash >> 16) + 0.5f) * 0x1p-16f,
                  ((float)(int32_t)(hash & 0xffff) + 0.5f) * 0x1p-16f};
}

/* The point on the unit circle at `turns`, from 0 to 1. Branch-free, and good to 1e-5. */
static inline vec2 circle_point(float turns)
{
    /* The series converge fast on the half angle, taken from -pi/2 to pi/2. */
    float x = (turns - 0.5f) * PI, x2 = x * x;
    float s = x * (1 + x2 * (-1 / 6.0f + x2 * (1 / 120.0f + x2 * (-1 / 5040.0f + x2 / 362880))));
    float c = 1 + x2 * (-0.5f + x2 * (1 / 24.0f + x2 * (-1 / 720.0f + x2 * (1 / 41400.0f))));
    return (vec2){s * s - c * c, -2 * s * c};
}

/* A uniform point of the unit square becomes one of the unit disc. */
static inline vec2 disc_point(vec2 square)
{
    return v2_scale(circle_point(square.y), sqrtf(square.x));
}

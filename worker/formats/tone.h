/* From halves to dithered, gamma-encoded bytes. */
#pragma once

#include "worker/base/half.h"

#include <stddef.h>

struct tone_curve {
    uint16_t *codes; /* the byte for each half, with 8 more bits for the dither to round */
    half too_bright; /* the first half that is past white */
};

/* byte = 255 * (gain * value)^(1 / gamma). The caller frees the codes. */
struct tone_curve tone_curve_new(float gain, float gamma);

static inline uint8_t tone_byte(const struct tone_curve *curve, half value, size_t x, size_t y)
{
    /* Bayer's matrix: it hides bands, and compresses far better than noise. */
    static const uint8_t dither[4][4] = {
        {8, 136, 40, 168}, {200, 72, 232, 104}, {56, 184, 24, 152}, {248, 120, 216, 88}};
    return (uint8_t)((curve->codes[mini(value, curve->too_bright)] + dither[y % 4][x % 4]) >> 8);
}

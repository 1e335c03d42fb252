#include "worker/formats/tone.h"

#include "common/memory.h"

enum {
    HALVES = 0x7c00,
    WHITE = 255 << 8
};

struct tone_curve tone_curve_new(float gain, float gamma)
{
    struct tone_curve curve = {.codes = mem_alloc(HALVES + 1, sizeof *curve.codes)};
    for (; curve.too_bright < HALVES; curve.too_bright++) {
        float value = half_to_float(curve.too_bright) * gain;
        if (value > 1)
            break;
        curve.codes[curve.too_bright] = (uint16_t)(WHITE * powf(value, 1 / gamma));
    }
    curve.codes[curve.too_bright] = WHITE;
    return curve;
}

/* Spherical harmonics of bands 0 to 2, in the order and with the signs of three.js. */
#pragma once

#include "worker/base/vec.h"

enum {
    HARMONICS = 9
};

#define HARMONIC_0 0.28209479f

static inline void harmonics_basis(vec3 d, float basis[HARMONICS])
{
    basis[0] = HARMONIC_0;
    basis[1] = 0.48860251f * d.y;
    basis[2] = 0.48860251f * d.z;
    basis[3] = 0.48860251f * d.x;
    basis[4] = 1.09254843f * d.x * d.y;
    basis[5] = 1.09254843f * d.y * d.z;
    basis[6] = 0.31539157f * (3 * d.z * d.z - 1);
    basis[7] = 1.09254843f * d.x * d.z;
    basis[8] = 0.54627422f * (d.x * d.x - d.y * d.y);
}

/* Three bands of harmonics cannot hold a strong light without going negative opposite it. */
#pragma once

#include "worker/base/harmonics.h"

/* Fades the upper bands of a probe's radiance, no more than it takes to leave every normal with
 * irradiance of at least 0. The mean stays as it is. */
void dering(vec3 radiance[HARMONICS]);

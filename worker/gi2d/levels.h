/* How bright a 2D scene is, from a quick look that no size or quality changes. */
#pragma once

#include "common/settings.h"
#include "worker/base/pool.h"
#include "worker/gi2d/plane.h"

struct levels {
    float exposure; /* the job's: the setting, if it is given */
    float scale;    /* a power of two that brings the light within the range of halves */
};

struct levels levels_measure(const struct plane *planes, size_t count,
                             const struct settings *settings, struct pool *pool);

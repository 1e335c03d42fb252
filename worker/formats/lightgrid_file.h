/* League of Legends' light grid, version 3. docs/formats.md has the layout. */
#pragma once

#include "worker/base/bytes.h"
#include "worker/scene/scene.h"

struct lightgrid_file {
    int width, height;
    float extent[2], light_scale, fullbright;
    /* Six for each cell, X fastest: +X, -X, +Y, -Y, +Z, -Z in the game's axes. */
    const struct rgba8 *sides;
};

struct buffer lightgrid_file_write(const struct lightgrid_file *file);

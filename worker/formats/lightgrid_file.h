/* League of Legends' light grid, version 3. docs/lightgrid.md has the layout. */
#pragma once

#include "common/error.h"
#include "worker/base/bytes.h"
#include "worker/base/vec.h"

enum {
    LIGHTGRID_VERSION = 3,
    LIGHTGRID_SIDES = 6
};

struct lightgrid_color {
    uint8_t b, g, r, a;
};

struct lightgrid_file {
    int width, height;
    float extent[2], light_scale, fullbright;
    /* Six for each cell, X fastest: +X, -X, +Y, -Y, +Z, -Z in the game's axes. */
    const struct lightgrid_color *sides;
    struct bytes gap, trailing; /* before and after the cells; the game skips both */
};

static inline size_t lightgrid_side_count(const struct lightgrid_file *file)
{
    return (size_t)file->width * (size_t)file->height * LIGHTGRID_SIDES;
}

struct buffer lightgrid_file_write(const struct lightgrid_file *file);

/* `file` borrows from `bytes`. Fails for a header that the game could not use. */
bool lightgrid_file_read(struct bytes bytes, struct lightgrid_file *file, struct error *error);

/* The number of the cell that the game takes at a point of its world. */
size_t lightgrid_cell_at(const struct lightgrid_file *file, float x, float z);

/* The factor that the game's shader makes of a side. */
vec3 lightgrid_decode(const struct lightgrid_file *file, size_t cell, int side);

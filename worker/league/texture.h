/* The game's textures: .tex and DDS. */
#pragma once

#include "common/error.h"
#include "worker/base/bytes.h"

enum {
    TEXTURE_MOST_LEVELS = 16,
    BC3_BLOCK = 16 /* bytes */
};

/* RGBA bytes from the top row, for their holder to free. */
struct bitmap {
    uint8_t *pixels;
    size_t width, height;
};

bool texture_is_known(struct bytes file);

/* Decodes the first mip level with no side over `side`, or else the smallest one. */
bool texture_read(struct bytes file, size_t side, struct bitmap *bitmap, struct error *error);

static inline size_t texture_level_side(size_t side, int level)
{
    return side >> level ? side >> level : 1;
}

/* Down to 1 x 1. */
static inline int texture_level_count(size_t side)
{
    int count = 1;
    while (side >> count)
        count++;
    return count;
}

/* Square BC3 textures with all their levels, which are given from the largest. */
struct buffer texture_write_tex(const struct buffer *levels, size_t side);
struct buffer texture_write_dds(const struct buffer *levels, size_t side);

/* What covers each point of a raster, and the light that needs no gather rays there. */
#pragma once

#include "worker/base/pool.h"
#include "worker/gi2d/light/direct.h"

struct canvas {
    const struct plane *plane;
    struct raster raster;
    uint32_t *covers; /* 1 + the topmost occluder, or 0. Solids lie over all that is clear */
    bool *shaded;     /* from the sky */
};

/* Release it with canvas_clear. */
struct canvas canvas_paint(const struct plane *plane, struct raster raster, struct pool *pool);
void canvas_clear(struct canvas *canvas);

static inline size_t canvas_index(const struct canvas *canvas, int x, int y)
{
    return (size_t)y * (size_t)canvas->raster.width + (size_t)x;
}

/* NULL on the open floor. */
static inline const struct shape *canvas_shape(const struct canvas *canvas, size_t at)
{
    return canvas->covers[at] ? &canvas->plane->shapes[canvas->covers[at] - 1] : NULL;
}

static inline bool canvas_is_buried(const struct canvas *canvas, size_t at)
{
    return canvas->covers[at] && canvas_shape(canvas, at)->substance == SUBSTANCE_SOLID;
}

/* A group of a block: up to GROUP_SIDE x GROUP_SIDE points of the raster, in rows of GROUP_SIDE. */
struct canvas_tile {
    int x, y, width, height;
    struct group *group;
};

/* Calls `visit`, from the pool's threads, for tiles that cover the canvas. Their light is that of
 * the sources, the sky and what glows on the spot; a buried point gets nothing from the sources. */
void canvas_light(const struct canvas *canvas, struct pool *pool,
                  void (*visit)(void *context, const struct canvas_tile *), void *context);

/* The same light for every point of a raster, for the caller to free. Buried points are black. */
vec3 *canvas_sample(const struct plane *plane, struct raster raster, struct pool *pool);

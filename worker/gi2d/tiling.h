/* How a layer's work is cut into chunks, and what the stages are called. The planner and the
 * chunks both go by this. */
#pragma once

#include "worker/gi2d/band.h"
#include "worker/task/task.h"

/* A ray in the plane costs about this share of one in space, which plans count in. */
#define FLAT_RAY_COST 0.25

struct tiling {
    struct raster pixels, grid;
    int band_rows, bands;
    int chunk_rows, probe_chunks; /* of the grid */
    int apron;                    /* rows of probes that a band reads beyond its own */
};

struct tiling tiling_of(const struct plane *plane, const struct settings *settings);

/* Rows of pixels, and rows of probes. */
struct span tiling_band(const struct tiling *tiling, size_t band);
struct span tiling_probe_chunk(const struct tiling *tiling, size_t chunk);

/* The rows of probes that a band reads, and the chunks that hold them. */
struct span tiling_band_probes(const struct tiling *tiling, size_t band);
struct span tiling_band_chunks(const struct tiling *tiling, size_t band);

/* "walls-2": a stage or output of one layer. */
struct layer_name {
    char text[32];
};
struct layer_name tiling_name(const char *what, size_t layer);

/* What a band calls an image; its key in the manifest too. */
const char *tiling_image_key(enum flat_image image);

/* For the caller to free. */
char *tiling_artifact_name(const struct settings *settings, size_t layer, enum flat_image image);

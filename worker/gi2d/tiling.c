#include "worker/gi2d/tiling.h"

#include "worker/bakes/job.h"
#include "worker/gi2d/light/direct.h"
#include "worker/task/plan.h"

#include <string.h>

#define BAND_PIXELS (1 << 19)
#define MOST_CHUNK_PROBES (1 << 20)

struct tiling tiling_of(const struct plane *plane, const struct settings *settings)
{
    struct tiling tiling = {.pixels = plane->heading->pixels};
    tiling.band_rows = BLOCK_SIDE * maxi(BAND_PIXELS / BLOCK_SIDE / tiling.pixels.width, 1);
    tiling.bands = (tiling.pixels.height + tiling.band_rows - 1) / tiling.band_rows;
    tiling.grid = probe_grid(&tiling.pixels, settings->gi2d.probe_size);
    double probes = (double)raster_count(&tiling.grid);
    double chunks = fmax((double)plan_chunks(probes * gather_probe_rays(settings) * FLAT_RAY_COST),
                         probes / MOST_CHUNK_PROBES);
    tiling.chunk_rows =
        PROBES_GUIDED_SIDE * (int)ceil(tiling.grid.height / chunks / PROBES_GUIDED_SIDE);
    tiling.probe_chunks = (tiling.grid.height + tiling.chunk_rows - 1) / tiling.chunk_rows;
    tiling.apron = 1 + (settings->gi2d.denoise == DENOISE_FILTER ? PROBES_FILTER_REACH : 0);
    return tiling;
}

struct span tiling_band(const struct tiling *tiling, size_t band)
{
    return span_group((struct span){0, (size_t)tiling->pixels.height}, (size_t)tiling->band_rows,
                      band);
}

struct span tiling_probe_chunk(const struct tiling *tiling, size_t chunk)
{
    return span_group((struct span){0, (size_t)tiling->grid.height}, (size_t)tiling->chunk_rows,
                      chunk);
}

static int probe_row_above(const struct tiling *tiling, size_t pixel_row)
{
    return (int)raster_place(&tiling->grid, raster_point(&tiling->pixels, 0, (int)pixel_row)).y;
}

struct span tiling_band_probes(const struct tiling *tiling, size_t band)
{
    struct span rows = tiling_band(tiling, band);
    int first = maxi(probe_row_above(tiling, rows.first) - tiling->apron, 0);
    int end = probe_row_above(tiling, rows.first + rows.count - 1) + 2 + tiling->apron;
    return (struct span){(size_t)first, (size_t)(mini(end, tiling->grid.height) - first)};
}

struct span tiling_band_chunks(const struct tiling *tiling, size_t band)
{
    struct span rows = tiling_band_probes(tiling, band);
    size_t first = rows.first / (size_t)tiling->chunk_rows;
    return (struct span){first,
                         (rows.first + rows.count - 1) / (size_t)tiling->chunk_rows + 1 - first};
}

struct layer_name tiling_name(const char *what, size_t layer)
{
    struct layer_name name;
    snprintf(name.text, sizeof name.text, "%s-%zu", what, layer);
    return name;
}

static const struct {
    const char *key, *suffix, *extension;
} images[] = {
    [FLAT_EXR] = {"exr", "", ".exr"},
    [FLAT_PNG] = {"png", "", ".png"},
    [FLAT_PREVIEW] = {"preview", "_preview", ".png"},
    [FLAT_DISTANCE] = {"distance", "_distance", ".exr"},
};

const char *tiling_image_key(enum flat_image image)
{
    return images[image].key;
}

char *tiling_artifact_name(const struct settings *settings, size_t layer, enum flat_image image)
{
    char usual[48] = "gi2d", *suffix = usual + strlen(usual);
    snprintf(suffix, sizeof usual - strlen(usual), layer ? "%s_%zu" : "%s", images[image].suffix,
             layer);
    return job_artifact_name(settings, usual, suffix, images[image].extension);
}

/* The bytes as a 2D scene, ours or Tiled's. What is accepted must bake to finite light. */
#include "tests/fuzz/fuzz.h"
#include "worker/formats/image_write.h"
#include "worker/gi2d/band.h"
#include "worker/gi2d/input/read.h"
#include "worker/gi2d/levels.h"

#include <string.h>

/* Larger scenes only take longer. */
#define MOST_ELEMENTS 2000

static void bake(const struct plane *plane, const struct settings *settings, struct pool *pool)
{
    struct levels levels = levels_measure(plane, 1, settings, pool);
    fuzz_expect(isfinite(levels.exposure) && isfinite(levels.scale) && levels.scale > 0);
    struct buffer blob = walls_bake(plane, settings, pool), images[FLAT_IMAGES];
    struct walls walls;
    fuzz_expect(walls_view(buffer_bytes(blob), plane, settings, &walls));
    const struct raster *pixels = &plane->heading->pixels;
    struct raster grid = probe_grid(pixels, settings->gi2d.probe_size);
    struct probe_rows rows = {grid, 0, grid.height,
                              mem_alloc(raster_count(&grid), sizeof *rows.probes)};
    probe_rows_gather(&rows, &walls.gathering, settings, pool);
    band_bake(
        &(struct band){&walls, &rows, settings, 0, pixels->height, levels.exposure, levels.scale},
        pool, images);
    for (size_t i = 0; i < raster_count(pixels); i++)
        fuzz_expect(isfinite(((const float *)images[FLAT_DISTANCE].data)[i]));
    for (int image = 0; image < FLAT_IMAGES; image++)
        free(images[image].data);
    free(rows.probes);
    free(blob.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char template[] = "{\"object\": {\"width\": 4, \"height\": 4, \"ellipse\": true}}";
    struct settings settings;
    json_t *resolved = fuzz_settings(
        "{\"gi2d.size\": [21, 13], \"quality\": \"draft\", \"gi2d.probe_size\": 4}", &settings);
    struct buffer mask = image_write_png((const uint8_t[]){0, 255, 40, 200, 0, 255}, 1, 3, 2);
    struct file uploads[] = {{"scene", "level.json", {data, size}},
                             {"file", "mask.png", buffer_bytes(mask)},
                             {"file", "rock.tj", {(const uint8_t *)template, strlen(template)}}};
    struct error error;
    struct report report = {0};
    struct files *files = files_new(uploads, COUNT_OF(uploads), &settings, &error);
    struct pool *pool = pool_new(1);
    struct flat_scene scene;
    struct plane plane;
    if (flat_scene_read(files, &settings, pool, &scene, &report, &error)) {
        fuzz_expect(plane_view(buffer_bytes(scene.layers[0].plane), &plane));
        if (plane.heading->element_count <= MOST_ELEMENTS)
            bake(&plane, &settings, pool);
    }
    flat_scene_clear(&scene);
    pool_free(pool);
    files_free(files);
    report_clear(&report);
    free(mask.data);
    json_decref(resolved);
    return 0;
}

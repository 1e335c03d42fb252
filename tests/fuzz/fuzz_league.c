/* A .tex, a DDS or a .bin; or a .mapgeo, with any materials.bin after it, through import,
 * unwrapping and writing. */
#include "tests/fuzz/fuzz.h"
#include "tests/league/round_trip.h"
#include "worker/gltf/import.h"
#include "worker/league/daylight.h"
#include "worker/league/paths.h"
#include "worker/league/relight.h"
#include "worker/league/texture.h"

#define MAX_UNWRAPPED_TRIANGLES 500

/* Takes `written`. */
static void expect_readable(struct buffer written)
{
    struct error error;
    struct buffer again = round_trip(buffer_bytes(written), &error);
    fuzz_expect(is_same_file(again, buffer_bytes(written)));
    free(again.data);
    free(written.data);
}

static void read_alone(struct bytes file)
{
    struct error error;
    struct bitmap bitmap;
    if (texture_is_known(file) && texture_read(file, 4, &bitmap, &error))
        free(bitmap.pixels);
    struct buffer again = round_trip(file, &error);
    fuzz_expect(!again.data || is_same_file(again, file));
    free(again.data);
}

static void relight(struct map *map, struct settings *settings, const struct geometry *geometry,
                    const struct atlas *atlas, struct report *report)
{
    struct error error;
    struct light sun;
    struct daylight daylight = daylight_read(map);
    fuzz_expect(daylight_apply(&daylight, settings, NULL, &(size_t){0}, &sun, report) &&
                isfinite(v3_mean(sun.intensity) + v3_mean(sun.direction) + daylight.sky_factor));
    struct game_paths paths;
    paths_find(&paths, map, settings, report, &error);
    paths_free(&paths);
    json_t *pages = relight_meshes(map, geometry, atlas, "folder", &error);
    fuzz_expect(pages || error.code != ERROR_INTERNAL);
    if (pages) {
        json_decref(relight_materials(map, report));
        expect_readable(mapgeo_write(&map->mapgeo));
    }
    if (map->bin_file) {
        relight_name_grid(map, "grid", settings, report);
        expect_readable(bin_write(&map->bin));
    }
    json_decref(pages);
}

static void bake(struct files *files, struct settings *settings, struct pool *pool,
                 struct report *report)
{
    struct error error;
    struct imported imported;
    struct geometry geometry;
    struct buffer blob;
    if (!scene_read(files, settings, pool, &imported, report, &error))
        return;
    fuzz_expect(geometry_view(buffer_bytes(imported.geometry), &geometry, &error));
    if (geometry.triangle_count <= MAX_UNWRAPPED_TRIANGLES &&
        atlas_build(&geometry, settings, pool, &blob, report, &error)) {
        struct atlas atlas;
        struct map map;
        fuzz_expect(atlas_view(buffer_bytes(blob), &atlas, &error) &&
                    map_open(&map, files, &error));
        relight(&map, settings, &geometry, &atlas, report);
        map_close(&map);
        free(blob.data);
    }
    imported_free(&imported);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *bin = memmem(data, size, "PROP", 4);
    size_t first = bin ? (size_t)(bin - data) : size;
    const struct file uploads[] = {{"scene", "map.mapgeo", {data, first}},
                                   {"file", "map.materials.bin", {bin, size - first}}};
    for (size_t i = 0; i < COUNT_OF(uploads); i++)
        read_alone(uploads[i].bytes);
    struct settings settings;
    json_t *resolved = fuzz_settings("{\"target\": \"league\", \"lightmap.size\": 64}", &settings);
    settings.lightmap.per_mesh = size % 4 == 0;
    struct error error;
    struct report report = {0};
    struct files *files = files_new(uploads, bin ? 2 : 1, &settings, &error);
    struct pool *pool = pool_new(1);
    bake(files, &settings, pool, &report);
    pool_free(pool);
    report_clear(&report);
    files_free(files);
    json_decref(resolved);
    return 0;
}

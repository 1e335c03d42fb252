/* A glTF or GLB file through import, unwrapping and export. */
#include "tests/fuzz/fuzz.h"
#include "worker/gltf/export.h"
#include "worker/gltf/import.h"

#include <stdlib.h>

/* Larger scenes are only imported: they are slow to unwrap and show nothing new. */
#define MAX_UNWRAPPED_TRIANGLES 500

static void check_geometry(const struct geometry *geometry)
{
    for (size_t i = 0; i < geometry->triangle_count; i++)
        for (int corner = 0; corner < 3; corner++)
            fuzz_expect(geometry->triangles[i].corners[corner] < geometry->vertex_count);
    for (size_t i = 0; i < geometry->vertex_count; i++)
        fuzz_expect(isfinite(v3_mean(geometry->positions[i]) + v3_mean(geometry->normals[i])));
}

static void check_shading(const struct imported *imported, size_t triangle_count)
{
    struct error error;
    struct materials materials;
    struct lights lights;
    fuzz_expect(materials_view(buffer_bytes(imported->materials), &materials, &error) &&
                lights_view(buffer_bytes(imported->lights), &lights, &error));
    for (size_t i = 0; i < triangle_count; i++)
        fuzz_expect(materials.of_triangle[i] < materials.count);
    for (size_t i = 0; i < materials.count; i++)
        fuzz_expect(v3_largest(materials.items[i].albedo) <= 1 &&
                    isfinite(v3_mean(materials.items[i].emission)));
    for (size_t i = 0; i < lights.count; i++)
        fuzz_expect(
            isfinite(v3_mean(lights.items[i].intensity)) &&
            isfinite(v3_mean(lights.items[i].position) + v3_mean(lights.items[i].direction)));
}

static void unwrap_and_export(struct files *files, const struct settings *settings,
                              const struct geometry *geometry, struct pool *pool,
                              struct report *report)
{
    struct error error;
    struct buffer blob, glb;
    struct atlas atlas;
    json_t *nodes;
    if (!atlas_build(geometry, settings, pool, &blob, report, &error))
        return;
    fuzz_expect(atlas_view(buffer_bytes(blob), &atlas, &error));
    if (scene_export(files, settings, geometry, &atlas, &glb, &nodes, &error)) {
        free(glb.data);
        json_decref(nodes);
    }
    free(blob.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct settings settings;
    json_t *resolved = fuzz_settings("{\"lightmap.size\": 64}", &settings);
    struct error error;
    struct report report = {0};
    struct files *files =
        files_new(&(struct file){"scene", "scene.gltf", {data, size}}, 1, &settings, &error);
    struct pool *pool = pool_new(1);
    struct imported imported;
    if (scene_import(files, &settings, pool, &imported, &report, &error)) {
        struct geometry geometry;
        fuzz_expect(geometry_view(buffer_bytes(imported.geometry), &geometry, &error));
        if (geometry.triangle_count <= MAX_UNWRAPPED_TRIANGLES) {
            check_geometry(&geometry);
            check_shading(&imported, geometry.triangle_count);
            unwrap_and_export(files, &settings, &geometry, pool, &report);
        }
        imported_free(&imported);
    }
    pool_free(pool);
    report_clear(&report);
    files_free(files);
    json_decref(resolved);
    return 0;
}

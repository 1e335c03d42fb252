#include "worker/gltf/import.h"

#include "worker/gltf/flatten.h"
#include "worker/gltf/lamps.h"
#include "worker/gltf/writer.h"

static bool import_model(struct model *model, const struct files *files,
                         const struct settings *settings, struct pool *pool,
                         struct imported *imported, struct report *report, struct error *error)
{
    struct pose *poses = poses_read(model, error);
    if (!poses)
        return model_blame_file(files, error);
    struct instances instances = instances_list(model, poses, settings, report);
    struct surfaces surfaces;
    bool ok = surfaces_read(&surfaces, model, settings, pool, report, error) &&
              flatten(model, poses, &instances, &surfaces, pool, imported, report, error);
    if (ok)
        imported->fixtures = fixtures_gather(model, files_scene(files)->name, instances.origin,
                                             surfaces.brightest_emission);
    else
        model_blame_file(files, error);
    surfaces_free(&surfaces);
    instances_free(&instances);
    free(poses);
    return ok;
}

static bool write_converted(struct document *document, struct buffer *glb, struct error *error)
{
    struct writer writer;
    writer_init(&writer, document);
    bool ok = writer_finish(&writer, glb, error);
    writer_free(&writer);
    return ok;
}

bool scene_read(struct files *files, const struct settings *settings, struct pool *pool,
                struct imported *imported, struct report *report, struct error *error)
{
    *imported = (struct imported){0};
    struct model model;
    bool ok =
        model_read(&model, files, settings, pool, report, error) && model_index(&model, pool, error)
            ? import_model(&model, files, settings, pool, imported, report, error)
            : model_blame_file(files, error);
    if (ok && document_is_converted(files_scene(files)))
        ok = write_converted(&model.document, &imported->converted, error) ||
             model_blame_file(files, error);
    model_free(&model);
    if (!ok)
        imported_free(imported);
    return ok;
}

bool scene_import(struct files *files, const struct settings *settings, struct pool *pool,
                  struct imported *imported, struct report *report, struct error *error)
{
    if (!scene_read(files, settings, pool, imported, report, error))
        return false;
    bool ok = lamps_read(buffer_bytes(imported->fixtures), files, settings, NULL, &imported->lights,
                         NULL, report, error);
    if (!ok)
        imported_free(imported);
    return ok;
}

void imported_free(struct imported *imported)
{
    free(imported->geometry.data);
    free(imported->materials.data);
    free(imported->fixtures.data);
    free(imported->lights.data);
    free(imported->converted.data);
    *imported = (struct imported){0};
}

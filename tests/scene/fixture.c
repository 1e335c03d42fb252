#include "tests/scene/fixture.h"

#include "worker/gltf/container.h"
#include "worker/gltf/model.h"

struct scene scene_try_uploads(const char *settings, const struct file *uploads, int threads)
{
    struct scene scene = {.job = job_open(settings, uploads), .pool = pool_new(threads)};
    struct job *job = &scene.job;
    ck_assert_msg(job->files, "%s", job->error.message);
    scene.ok = scene_import(job->files, &job->settings, scene.pool, &scene.blobs, &job->report,
                            &job->error);
    if (scene.ok) {
        ck_assert(geometry_view(buffer_bytes(scene.blobs.geometry), &scene.geometry, &job->error));
        ck_assert(
            materials_view(buffer_bytes(scene.blobs.materials), &scene.materials, &job->error));
        ck_assert(lights_view(buffer_bytes(scene.blobs.lights), &scene.lights, &job->error));
    }
    return scene;
}

struct scene scene_try(const char *members, const char *settings, const struct file *more)
{
    struct source source = source_make(members);
    struct file uploads[8] = {text_file("level.gltf", source.text),
                              buffer_file("data.bin", source.binary)};
    for (size_t i = 0; more && more[i].name; i++)
        uploads[2 + i] = more[i];
    struct scene scene = scene_try_uploads(settings, uploads, 2);
    scene.source = source;
    return scene;
}

struct scene scene_with(const char *members, const char *settings, const struct file *more)
{
    struct scene scene = scene_try(members, settings, more);
    ck_assert_msg(scene.ok, "%s", scene.job.error.message);
    return scene;
}

struct scene scene_of(const char *members)
{
    return scene_with(members, "{}", NULL);
}

void scene_close(struct scene *scene)
{
    json_decref(scene->output);
    json_decref(scene->nodes);
    free(scene->glb.data);
    free(scene->atlas_blob.data);
    imported_free(&scene->blobs);
    pool_free(scene->pool);
    job_close(&scene->job);
    source_free(scene->source);
}

bool scene_bake(struct scene *scene)
{
    struct job *job = &scene->job;
    if (!atlas_build(&scene->geometry, &job->settings, scene->pool, &scene->atlas_blob,
                     &job->report, &job->error) ||
        !atlas_view(buffer_bytes(scene->atlas_blob), &scene->atlas, &job->error) ||
        !scene_export(job->files, &job->settings, &scene->geometry, &scene->atlas, &scene->glb,
                      &scene->nodes, &job->error))
        return false;
    struct bytes binary;
    scene->output =
        container_read(&(struct file){.bytes = buffer_bytes(scene->glb)}, &binary, &job->error);
    ck_assert_msg(scene->output, "%s", job->error.message);
    return true;
}

/* Three corners in the world, then the page or -1, then three corners on the page. */
enum {
    PAGE = 9,
    RECORD_LENGTH = 16
};
typedef float record[RECORD_LENGTH];

static int compare_records(const void *left, const void *right)
{
    const float *a = left, *b = right;
    for (int i = 0; i < RECORD_LENGTH; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static record *start_records(const struct geometry *geometry)
{
    record *records = mem_alloc(geometry->triangle_count, sizeof *records);
    for (size_t i = 0; i < geometry->triangle_count; i++) {
        for (int corner = 0; corner < 3; corner++)
            memcpy(&records[i][3 * corner],
                   &geometry->positions[geometry->triangles[i].corners[corner]], sizeof(vec3));
        records[i][PAGE] = -1;
    }
    return records;
}

static void record_region(const struct geometry *geometry, const struct instance *instance,
                          const json_t *entry, record *records)
{
    double scale[2], bias[2];
    ck_assert(field_numbers(entry, "scale", scale, 2) && field_numbers(entry, "bias", bias, 2));
    ck_assert(instance->flags & INSTANCE_HAS_UV2);
    for (size_t i = instance->first_triangle;
         i < instance->first_triangle + instance->triangle_count; i++) {
        records[i][PAGE] = field_number_or(entry, "page", NAN);
        for (int corner = 0; corner < 3; corner++) {
            vec2 uv = geometry->uv2[geometry->triangles[i].corners[corner]];
            records[i][PAGE + 1 + 2 * corner] = uv.x * scale[0] + bias[0];
            records[i][PAGE + 2 + 2 * corner] = uv.y * scale[1] + bias[1];
        }
    }
}

static record *records_from_regions(struct scene *again, const json_t *entries)
{
    record *records = start_records(&again->geometry);
    struct job *job = &again->job;
    struct model model;
    ck_assert(
        model_read(&model, job->files, &job->settings, again->pool, &job->report, &job->error));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const struct user *user = model.users.items, *end = user + model.users.count;
        while (user < end && user->node != field_size(entry, "node", BAD_SIZE))
            user++;
        ck_assert(user < end);
        size_t instance = user->first_copy + field_size(entry, "instance", 0);
        record_region(&again->geometry, &again->geometry.instances[instance], entry, records);
    }
    model_free(&model);
    return records;
}

static record *records_from_atlas(const struct scene *scene)
{
    record *records = start_records(&scene->geometry);
    for (size_t i = 0; i < scene->geometry.triangle_count; i++)
        if (scene->atlas.chart_of_triangle[i] != NO_CHART) {
            records[i][PAGE] = scene->atlas.charts[scene->atlas.chart_of_triangle[i]].page;
            memcpy(&records[i][PAGE + 1], &scene->atlas.uvs[i], sizeof(struct triangle_uvs));
        }
    return records;
}

struct scene scene_round_trip(const struct scene *scene)
{
    struct scene again = scene_try_uploads("{}", FILES(buffer_file("scene.glb", scene->glb)), 1);
    ck_assert_msg(again.ok, "%s", again.job.error.message);
    size_t count = scene->geometry.triangle_count;
    ck_assert_uint_eq(again.geometry.triangle_count, count);
    record *wanted = records_from_atlas(scene), *found = records_from_regions(&again, scene->nodes);
    qsort(wanted, count, sizeof *wanted, compare_records);
    qsort(found, count, sizeof *found, compare_records);
    for (size_t i = 0; i < count; i++)
        for (int at = 0; at < (wanted[i][PAGE] < 0 ? PAGE : RECORD_LENGTH); at++)
            if (!(fabsf(wanted[i][at] - found[i][at]) <= 1e-6f))
                ck_abort_msg("%s: value %d of a triangle is %.9g, not %.9g",
                             files_scene(scene->job.files)->name, at, found[i][at], wanted[i][at]);
    free(wanted);
    free(found);
    return again;
}

json_t *json_at(const json_t *root, const char *path)
{
    char *copy = mem_format("%s", path), *rest = copy;
    for (char *key; (key = strsep(&rest, "/"));)
        root = json_is_array(root) ? json_array_get(root, strtoul(key, NULL, 10))
                                   : json_object_get(root, key);
    free(copy);
    return (json_t *)root;
}

void assert_json(const json_t *root, const char *path, const char *wanted)
{
    char *found = json_dumps(json_at(root, path), JSON_COMPACT | JSON_ENCODE_ANY);
    char *quoted = requote(wanted);
    ck_assert_msg(strcmp(found ? found : "", quoted) == 0, "%s is %s, not %s", path,
                  found ? found : "absent", quoted);
    free(quoted);
    free(found);
}

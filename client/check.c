#include "client/check.h"

#include "client/bake.h"
#include "client/download.h"
#include "common/field.h"

static void print_atlas(const json_t *lightmap, const json_t *needs)
{
    long long size = field_integer(lightmap, "size");
    printf("pages: %lld of %lld x %lld\ntexels per metre: %.3g\n",
           (long long)field_integer(needs, "pages"), size, size,
           field_number(lightmap, "texels_per_meter"));
    size_t i;
    json_t *mesh;
    json_array_foreach (json_object_get(needs, "largest_meshes"), i, mesh) {
        long long others = field_integer(mesh, "instances") - 1;
        printf("atlas: %4.1f %% for \"%s\"", 100 * field_number(mesh, "share"),
               field_text(mesh, "name"));
        if (others)
            printf(" and %lld more of its mesh", others);
        putchar('\n');
    }
}

static void print_summary(const json_t *job, const json_t *manifest)
{
    const json_t *scene = json_object_get(manifest, "scene");
    const json_t *needs = json_object_get(manifest, "needs");
    const json_t *layers = json_object_get(json_object_get(manifest, "gi2d"), "layers");
    for (size_t i = 0; i < json_array_size(layers); i++)
        printf("layer %zu: %lld occluders, %lld lights\n", i,
               (long long)field_integer(json_array_get(layers, i), "occluders"),
               (long long)field_integer(json_array_get(layers, i), "lights"));
    if (!layers)
        printf("triangles: %lld\nlights: %lld\n", (long long)field_integer(scene, "triangles"),
               (long long)field_integer(scene, "lights"));
    if (json_object_get(needs, "pages"))
        print_atlas(json_object_get(manifest, "lightmap"), needs);
    printf("memory: about %lld MB on each worker\nwarnings: %zu\n",
           (long long)field_integer(needs, "worker_megabytes"),
           json_array_size(json_object_get(job, "warnings")));
}

bool command_check(struct session *session, const struct arguments *arguments,
                   struct outcome *outcome, struct error *error)
{
    struct arguments checking = *arguments;
    checking.sets = (text_list){0};
    for (size_t i = 0; i < arguments->sets.count; i++)
        ARRAY_PUSH(checking.sets, arguments->sets.items[i]);
    ARRAY_PUSH(checking.sets, "check_only=true");
    const json_t *job = bake_run_job(session, &checking, outcome, error);
    free(checking.sets.items);
    json_t *manifest =
        job && job_check_succeeded(job, error)
            ? session_get_job(session, field_text(job, "id"), "/artifacts/manifest.json", error)
            : NULL;
    if (!manifest)
        return false;
    if (!arguments->json)
        print_summary(job, manifest);
    json_object_set_new(outcome->report, "manifest", manifest);
    return bake_deliver(session, arguments, job, outcome, error);
}

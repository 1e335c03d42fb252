#include "client/check.h"

#include "client/bake.h"
#include "client/download.h"
#include "common/field.h"
#include "common/folder.h"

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

static bool print_summary(struct session *session, const json_t *job, struct error *error)
{
    json_t *manifest =
        session_call_job(session, "GET", field_text(job, "id"), "/artifacts/manifest.json", error);
    if (!manifest)
        return false;
    const json_t *scene = json_object_get(manifest, "scene");
    const json_t *needs = json_object_get(manifest, "needs");
    printf("triangles: %lld\nlights: %lld\n", (long long)field_integer(scene, "triangles"),
           (long long)field_integer(scene, "lights"));
    if (json_object_get(needs, "pages"))
        print_atlas(json_object_get(manifest, "lightmap"), needs);
    printf("memory: about %lld MB on each worker\nwarnings: %zu\n",
           (long long)field_integer(needs, "worker_megabytes"),
           json_array_size(json_object_get(job, "warnings")));
    json_decref(manifest);
    return true;
}

bool command_check(struct session *session, const struct arguments *arguments, struct error *error)
{
    if (arguments->output && !folder_check_writable(arguments->output, error))
        return false;
    struct arguments checking = *arguments;
    memset(&checking.sets, 0, sizeof checking.sets);
    for (size_t i = 0; i < arguments->sets.count; i++)
        ARRAY_PUSH(checking.sets, arguments->sets.items[i]);
    ARRAY_PUSH(checking.sets, "check_only=true");
    json_t *job = bake_run_job(session, &checking, error);
    bool done = job && job_check_succeeded(job, error) && print_summary(session, job, error) &&
                (!arguments->output || download_artifacts(session, job, arguments->output, error));
    json_decref(job);
    free(checking.sets.items);
    return done;
}

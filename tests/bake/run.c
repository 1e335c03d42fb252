#include "tests/bake/run.h"

#include "worker/bakes/loaded.h"
#include "worker/bakes/stages.h"

#include <check.h>
#include <string.h>

struct blob {
    struct task_input input;
    size_t chunk;
};

struct farm {
    json_t *settings, *stages;
    struct pool *pool;
    ARRAY(struct loaded *) workers;
    ARRAY(struct blob) blobs;
    ARRAY(struct task_output) outputs;
    size_t tasks_run;
};

static bool lists(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (strcmp(json_string_value(json_array_get(names, i)), name) == 0)
            return true;
    return !names;
}

static bool is_needed(const json_t *need, size_t chunk, const struct blob *blob)
{
    const json_t *range = json_array_get(json_object_get(need, "chunks"), chunk);
    return strcmp(json_string_value(json_object_get(need, "stage")), blob->input.stage) == 0 &&
           lists(json_object_get(need, "outputs"), blob->input.name) &&
           (!range || ((json_int_t)blob->chunk >= json_integer_value(json_array_get(range, 0)) &&
                       (json_int_t)blob->chunk < json_integer_value(json_array_get(range, 1))));
}

static bool run_chunk(struct farm *farm, const json_t *stage, size_t chunk, size_t chunks,
                      struct error *error)
{
    ARRAY(struct task_input) inputs = {0};
    const json_t *needs = json_object_get(stage, "needs");
    for (size_t i = 0; i < json_array_size(needs); i++)
        for (size_t k = 0; k < farm->blobs.count; k++)
            if (is_needed(json_array_get(needs, i), chunk, &farm->blobs.items[k]))
                ARRAY_PUSH(inputs, farm->blobs.items[k].input);
    struct task task = {.kind = json_string_value(json_object_get(stage, "kind")),
                        .chunk = chunk,
                        .chunks = chunks,
                        .params = json_object_get(stage, "params"),
                        .resolved_settings = farm->settings,
                        .inputs = inputs.items,
                        .input_count = inputs.count,
                        .pool = farm->pool,
                        .loaded = farm->workers.items[farm->tasks_run++ % farm->workers.count]};
    bool ok = stages_run(&task, error);
    for (size_t i = 0; i < task.outputs.count; i++) {
        struct task_output output = task.outputs.items[i];
        ARRAY_PUSH(farm->outputs, output);
        ARRAY_PUSH(farm->blobs, (struct blob){{json_string_value(json_object_get(stage, "name")),
                                               output.name, buffer_bytes(output.content)},
                                              chunk});
    }
    task.outputs.count = 0;
    json_array_extend(farm->stages, task.plan);
    task_clear(&task);
    free(inputs.items);
    return ok;
}

struct run run_job(const json_t *settings, const struct run_options *options)
{
    struct run run = {0};
    struct farm farm = {.settings = settings_resolve(settings, &run.error),
                        .stages = json_pack("[{ss ss si s[{ss}]}]", "name", "import", "kind",
                                            "import", "chunks", 1, "needs", "stage", "upload"),
                        .pool = pool_new(options->threads ? options->threads : 1)};
    if (!json_object_get(settings, "live_preview"))
        json_object_set_new(farm.settings, "live_preview", json_false());
    do
        ARRAY_PUSH(farm.workers, loaded_new());
    while ((int)farm.workers.count < options->workers);
    for (size_t i = 0; i < options->upload_count; i++)
        ARRAY_PUSH(farm.blobs, (struct blob){options->uploads[i], 0});

    run.ok = farm.settings;
    for (size_t i = 0; run.ok && i < json_array_size(farm.stages); i++) {
        const json_t *stage = json_array_get(farm.stages, i);
        size_t chunks = (size_t)json_integer_value(json_object_get(stage, "chunks"));
        for (size_t chunk = 0; run.ok && chunk < chunks; chunk++)
            run.ok = run_chunk(&farm, stage, chunk, chunks, &run.error);
    }

    for (size_t i = 0; i < farm.workers.count; i++)
        loaded_free(farm.workers.items[i]);
    for (size_t i = 0; i < farm.outputs.count; i++) {
        if (farm.outputs.items[i].artifact) {
            ARRAY_PUSH(run.artifacts, farm.outputs.items[i]);
        } else if (strncmp(farm.outputs.items[i].name, "preview/", strlen("preview/")) == 0) {
            ARRAY_PUSH(run.previews, farm.outputs.items[i]);
        } else {
            free(farm.outputs.items[i].name);
            free(farm.outputs.items[i].content.data);
        }
    }
    free(farm.outputs.items);
    free(farm.workers.items);
    free(farm.blobs.items);
    pool_free(farm.pool);
    json_decref(farm.settings);
    json_decref(farm.stages);
    return run;
}

static void free_outputs(struct task_output *outputs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(outputs[i].name);
        free(outputs[i].content.data);
    }
    free(outputs);
}

void run_clear(struct run *run)
{
    free_outputs(run->artifacts.items, run->artifacts.count);
    free_outputs(run->previews.items, run->previews.count);
}

struct bytes run_artifact(const struct run *run, const char *name)
{
    for (size_t i = 0; i < run->artifacts.count; i++)
        if (strcmp(run->artifacts.items[i].name, name) == 0)
            return buffer_bytes(run->artifacts.items[i].content);
    ck_abort_msg("no artifact is called %s", name);
    return (struct bytes){0};
}

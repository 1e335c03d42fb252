/* bakefarm-baker: runs the tasks that a worker's agent writes to it. See docs/chunks.md. */
#include "common/options.h"
#include "common/version.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/stages.h"
#include "worker/light/oidn.h"
#include "worker/task/blob_files.h"
#include "worker/task/confine.h"
#include "worker/task/decode.h"

#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    PROGRESS_INTERVAL_MS = 50,
    MOST_THREADS = 4096
};

struct baker {
    int threads;
    struct pool *pool; /* NULL until the first task */
    struct loaded *loaded;
    struct blob_files files;
    _Atomic int64_t next_progress_ms;
};

/* Takes `line`. */
static void say(json_t *line)
{
    flockfile(stdout);
    json_dumpf(line, stdout, JSON_COMPACT);
    putchar('\n');
    fflush(stdout);
    funlockfile(stdout);
    json_decref(line);
}

static void say_progress(void *listener, uint64_t units)
{
    struct baker *baker = listener;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000, due = baker->next_progress_ms;
    if (now_ms >= due && atomic_compare_exchange_strong(&baker->next_progress_ms, &due,
                                                        now_ms + PROGRESS_INTERVAL_MS))
        say(json_pack("{sI}", "units", (json_int_t)units));
}

static bool map_inputs(struct baker *baker, const json_t *list, struct task_input *inputs,
                       struct error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *path;
        if (json_unpack(json_array_get(list, i), "{ss ss ss}", "stage", &inputs[i].stage, "name",
                        &inputs[i].name, "path", &path) != 0)
            return error_set(error, ERROR_INTERNAL, "a task has a malformed input");
        if (!blob_files_map(&baker->files, path, loaded_keeps(inputs[i].stage), &inputs[i].bytes,
                            error))
            return false;
    }
    return true;
}

static bool write_outputs(const struct task *task, const char *folder, json_t *list,
                          struct error *error)
{
    for (size_t i = 0; i < task->outputs.count; i++) {
        const struct task_output *output = &task->outputs.items[i];
        char *path = blob_files_write(folder, buffer_bytes(output->content), error);
        if (!path)
            return false;
        json_array_append_new(list, json_pack("{ss ss sb}", "name", output->name, "path", path,
                                              "artifact", output->artifact));
        free(path);
    }
    return true;
}

/* The first task shows where the job's files are. Threads start only then, so that they are
 * confined too. */
static bool enter_job(struct baker *baker, const char *folder, struct error *error)
{
    if (baker->pool)
        return true;
    char *home = mem_format("%s/..", folder);
    bool confined = confine(home, error);
    free(home);
    if (confined)
        baker->pool = pool_new(baker->threads);
    return confined;
}

static bool run(struct baker *baker, json_t *request, struct task *task, json_t *outputs,
                struct error *error)
{
    json_int_t chunk, chunks;
    json_t *list;
    const char *folder;
    if (json_unpack(request, "{ss sI sI s?o so so ss}", "kind", &task->kind, "chunk", &chunk,
                    "chunks", &chunks, "params", &task->params, "settings",
                    &task->resolved_settings, "inputs", &list, "folder", &folder) != 0 ||
        chunk < 0 || chunk >= chunks)
        return error_set(error, ERROR_INTERNAL, "a task is malformed");
    if (!enter_job(baker, folder, error))
        return false;
    task->pool = baker->pool;
    task->chunk = (size_t)chunk;
    task->chunks = (size_t)chunks;
    task->input_count = json_array_size(list);
    struct task_input *inputs = mem_alloc(task->input_count, sizeof *inputs);
    task->inputs = inputs;
    bool ok = map_inputs(baker, list, inputs, error) && stages_run(task, error) &&
              write_outputs(task, folder, outputs, error);
    free(inputs);
    return ok;
}

static void answer(struct baker *baker, const char *line)
{
    struct task task = {.loaded = baker->loaded, .on_progress = say_progress, .listener = baker};
    struct error error;
    json_t *request = json_loads(line, 0, NULL), *outputs = json_array();
    bool ok = run(baker, request, &task, outputs, &error);
    json_t *result = ok ? json_pack("{sO sO*}", "outputs", outputs, "plan", task.plan)
                        : json_pack("{s{ss ss}}", "error", "code", error_name(error.code),
                                    "message", error.message);
    json_object_update_new(result, json_pack("{sI sO* sO*}", "units", (json_int_t)task.units,
                                             "warnings", task.report.warnings, "missing_files",
                                             task.report.missing_files));
    say(json_pack("{so}", "result", result));
    json_decref(outputs);
    json_decref(request);
    task_clear(&task);
    blob_files_release(&baker->files, false);
}

struct baker_options {
    int threads;
    const char *image;
};

static const struct option_row rows[] = {
    {"threads", "N", "Run the tasks on standard input with so many threads",
     OPTION_AT(struct baker_options, threads), 1, MOST_THREADS},
    {"decode", "IMAGE", "Print an image's size and pixels, for bakefarm diff",
     OPTION_AT(struct baker_options, image)},
    {0},
};

static const struct program program = {
    "bakefarm-baker",
    "--threads N",
    "the part of a bakefarm worker that traces rays",
    "bakefarm-worker runs this program. To bake a scene, see `bakefarm --help`.",
    .options = rows,
};

int main(int count, char **words)
{
    struct baker_options options = {0};
    options_parse(&program, count, words, &options);
    if (options.image)
        return decode_image(options.image) ? EXIT_SUCCESS : EXIT_FAILURE;
    if (!options.threads)
        options_refuse("%s", program.description);
    /* Slurm and systemd signal every process of a worker, which then wants its chunk finished. */
    signal(SIGTERM, SIG_IGN);
    say(json_pack("{ss s[s*]}", "version", baker_version, "features",
                  oidn_is_present() ? "oidn" : NULL));
    /* Chunks ask for the same large blocks again and again. Keeping them saves the page faults. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);

    struct baker baker = {.threads = options.threads, .loaded = loaded_new()};
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;)
        answer(&baker, line);
    free(line);
    loaded_free(baker.loaded);
    blob_files_release(&baker.files, true);
    pool_free(baker.pool);
    /* A leak check at exit would need calls that are no longer allowed. */
    _exit(0);
}

#include "client/bake.h"

#include "client/download.h"
#include "client/progress.h"
#include "client/run.h"
#include "common/field.h"
#include "common/folder.h"
#include "common/text.h"

static bool show(void *progress, const json_t *job)
{
    if (job)
        progress_show(progress, NULL, job);
    else
        progress_clear(progress);
    return true;
}

static bool see_through(struct run *run, struct session *session, struct error *error)
{
    struct progress progress = {0};
    bool going = run_submit(run, session, error);
    while (going && !run_is_over(run))
        going = run_watch(run, session, show, &progress, error);
    progress_clear(&progress);
    if (session->interrupted)
        run_cancel(run, session);
    return going;
}

const json_t *bake_run_job(struct session *session, const struct arguments *arguments,
                           struct outcome *outcome, struct error *error)
{
    /* A private farm's results are lost if they cannot be written, so find that out first. */
    if (arguments->output && !folder_check_writable(arguments->output, error))
        return NULL;
    struct run run = {.submission = submission_new(arguments, error)};
    const json_t *job = run.submission && see_through(&run, session, error) ? run.job : NULL;
    json_object_set(outcome->report, "job", run.job);
    progress_print_warnings(job, stderr);
    submission_explain_missing(run.submission, job);
    json_t *inputs = json_object();
    if (job && arguments->output) {
        submission_list_identities(run.submission, inputs);
        job = download_check_spared(job, arguments->output, inputs, error) ? job : NULL;
    }
    json_decref(inputs);
    run_clear(&run);
    return job;
}

static void list_results(const struct arguments *arguments, const json_t *job, json_t *report)
{
    json_t *paths = download_paths(job, arguments->output), *files = json_array(), *path;
    size_t i;
    json_array_foreach (paths, i, path) {
        json_array_append_new(files, text_to_json(json_string_value(path)));
        if (!arguments->json)
            puts(json_string_value(path));
    }
    json_object_set_new(report, "files", files);
    json_decref(paths);
}

bool bake_deliver(struct session *session, const struct arguments *arguments, const json_t *job,
                  struct outcome *outcome, struct error *error)
{
    if (arguments->output) {
        if (!download_artifacts(session, job, arguments->output, error))
            return false;
        list_results(arguments, job, outcome->report);
    }
    size_t warnings = json_array_size(json_object_get(job, "warnings"));
    if (!arguments->strict || !warnings)
        return true;
    outcome->status = EXIT_WARNED;
    return error_set(error, ERROR_BAD_INPUT, "--strict allows no warning, and the job has %zu",
                     warnings);
}

bool command_bake(struct session *session, const struct arguments *arguments,
                  struct outcome *outcome, struct error *error)
{
    const json_t *job = bake_run_job(session, arguments, outcome, error);
    return job && bake_deliver(session, arguments, job, outcome, error);
}

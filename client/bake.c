#include "client/bake.h"

#include "client/download.h"
#include "client/follow.h"
#include "client/progress.h"
#include "client/submission.h"
#include "common/folder.h"
#include "common/protocol.h"

#include <err.h>

struct attempt {
    struct submission *submission;
    struct progress progress;
    size_t files_found;
    char *outdone; /* the id of a job that lacked files, and still holds the others for the next */
};

static bool observe(void *context, const json_t *job)
{
    struct attempt *attempt = context;
    attempt->files_found = submission_add_missing(attempt->submission, job);
    if (!attempt->files_found && !job_has_ended(job))
        progress_show(&attempt->progress, job);
    return !attempt->files_found;
}

static void withdraw(struct session *session, const char *method, const char *id, const char *rest)
{
    struct error error;
    json_t *answer = session_call_job(session, method, id, rest, &error);
    if (!answer)
        warnx("job %s is left as it is: %s", id, error.message);
    json_decref(answer);
}

/* Ctrl-C may have come during a call whose failure did not matter. */
static bool goes_on(const struct session *session, struct error *error)
{
    return !session->interrupted || error_set(error, ERROR_CONFLICT, "interrupted");
}

static json_t *try_job(struct session *session, struct attempt *attempt, struct error *error)
{
    attempt->files_found = 0;
    json_t *submitted =
        goes_on(session, error) ? submission_send(attempt->submission, session, error) : NULL;
    if (attempt->outdone)
        withdraw(session, "DELETE", attempt->outdone, "");
    free(attempt->outdone);
    attempt->outdone = NULL;
    if (!submitted)
        return NULL;
    const char *id = field_text(submitted, "id");
    if (!session->server)
        fprintf(stderr, "Submitted job %s\n", id);
    json_t *job = goes_on(session, error) ? follow_job(session, id, observe, attempt, error) : NULL;
    progress_clear(&attempt->progress);
    if (job && attempt->files_found && !session->server) {
        /* It may have failed meanwhile, which does as well. */
        struct error ignored;
        session_drop(session_call_job(session, "POST", id, "/cancel", &ignored));
        attempt->outdone = mem_format("%s", id);
    } else if (attempt->files_found) {
        withdraw(session, "DELETE", id, "");
    } else if (session->interrupted) {
        withdraw(session, "POST", id, "/cancel");
    }
    json_decref(submitted);
    return job;
}

json_t *bake_run_job(struct session *session, const struct arguments *arguments,
                     struct error *error)
{
    struct attempt attempt = {.submission = submission_new(arguments, error)};
    json_t *job = attempt.submission ? try_job(session, &attempt, error) : NULL;
    /* A file that was found may name more, as an OBJ's materials name its textures. */
    while (job && attempt.files_found) {
        fprintf(stderr, "Sending the scene again with %zu more %s that it names\n",
                attempt.files_found, attempt.files_found == 1 ? "file" : "files");
        json_decref(job);
        job = try_job(session, &attempt, error);
    }
    progress_print_warnings(job, stderr);
    submission_explain_missing(attempt.submission, job);
    if (arguments->output &&
        !submission_check_spared(attempt.submission, job, arguments->output, error)) {
        json_decref(job);
        job = NULL;
    }
    submission_free(attempt.submission);
    return job;
}

bool command_bake(struct session *session, const struct arguments *arguments, struct error *error)
{
    /* A private farm's results are lost if they cannot be written, so find that out first. */
    if (!folder_check_writable(arguments->output, error))
        return false;
    json_t *job = bake_run_job(session, arguments, error);
    bool fetched = job && download_artifacts(session, job, arguments->output, error);
    json_decref(job);
    return fetched;
}

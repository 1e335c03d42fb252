#include "client/run.h"

#include "common/protocol.h"

#include <err.h>

struct watch {
    struct submission *submission;
    follow_observer *observe;
    void *context;
    size_t files_found;
};

/* Takes `job`, which is NULL after a failure. */
static bool update(struct run *run, json_t *job)
{
    if (job) {
        json_decref(run->job);
        run->job = job;
    }
    return job;
}

/* A job that has ended or gone meanwhile does as well. */
static json_t *withdraw(const struct run *run, struct session *session, const char *method,
                        const char *rest)
{
    const char *id = field_text(run->job, "id");
    struct error error;
    json_t *answer =
        session_insist(session, session_new_call(session, method, "jobs", id, rest, NULL), &error);
    if (!answer && error.code != ERROR_CONFLICT && error.code != ERROR_NOT_FOUND)
        warnx("job %s is left as it is: %s", id, error.message);
    return answer;
}

void run_cancel(struct run *run, struct session *session)
{
    if (run->job && !job_has_ended(run->job))
        update(run, withdraw(run, session, "POST", "/cancel"));
}

void run_delete(const struct run *run, struct session *session)
{
    session_drop(withdraw(run, session, "DELETE", ""));
}

static bool send_job(struct run *run, struct session *session, struct error *error)
{
    /* A build records what it sent, so the hashes must not be of a later version of a file. */
    bool ready = session_check_going(session, error) &&
                 (!run->name || submission_hash(run->submission, session, error));
    run->job = ready ? submission_send(run->submission, session, error) : NULL;
    if (run->job && !session->is_private)
        fprintf(stderr, "Submitted %s%sjob %s\n", run->name ? run->name : "",
                run->name ? " as " : "", field_text(run->job, "id"));
    return run->job && session_check_going(session, error);
}

/* A file that was found may name more, as an OBJ's materials name its textures. */
static bool supply(struct run *run, struct session *session, size_t found, struct error *error)
{
    for (; found; found = submission_add_missing(run->submission, run->job)) {
        fprintf(stderr, "Sending %s again with %zu more %s that it names\n",
                run->name ? run->name : "the scene", found, found == 1 ? "file" : "files");
        /* Until the new job is there, the old one holds the files that the farm has. */
        run_cancel(run, session);
        struct run outdone = *run;
        bool sent = send_job(run, session, error);
        run_delete(&outdone, session);
        json_decref(outdone.job);
        if (!sent)
            return false;
    }
    return session_check_going(session, error);
}

bool run_submit(struct run *run, struct session *session, struct error *error)
{
    return send_job(run, session, error) &&
           supply(run, session, submission_add_missing(run->submission, run->job), error);
}

static bool look(void *context, const json_t *job)
{
    struct watch *watch = context;
    watch->files_found = submission_add_missing(watch->submission, job);
    return !watch->files_found && (job_has_ended(job) || watch->observe(watch->context, job));
}

bool run_watch(struct run *run, struct session *session, follow_observer *observe, void *context,
               struct error *error)
{
    struct watch watch = {run->submission, observe, .context = context};
    bool seen = update(run, follow_job(session, field_text(run->job, "id"), look, &watch, error));
    if (watch.files_found)
        observe(context, NULL);
    return seen && supply(run, session, watch.files_found, error);
}

bool run_refresh(struct run *run, struct session *session, struct error *error)
{
    return update(run, session_get_job(session, field_text(run->job, "id"), "", error)) &&
           supply(run, session, submission_add_missing(run->submission, run->job), error);
}

bool run_is_over(const struct run *run)
{
    return run->job && job_has_ended(run->job);
}

void run_clear(struct run *run)
{
    submission_free(run->submission);
    json_decref(run->job);
    *run = (struct run){0};
}

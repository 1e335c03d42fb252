#include "client/build.h"

#include "client/download.h"
#include "client/progress.h"
#include "client/project.h"
#include "client/run.h"
#include "client/stamp.h"
#include "common/clock.h"
#include "common/field.h"
#include "common/file.h"
#include "common/folder.h"
#include "common/text.h"
#include "common/version.h"

/* One job is followed, and the others are asked after: at most this often, and for at most this
 * share of the time. */
#define ROUND_SECONDS 0.5
#define ROUND_SHARE 0.2

enum state {
    STALE,
    FRESH,
    BUILT,
    FAILED,
    CANCELLED,
    STATE_COUNT
};

static const char *const state_names[] = {"stale", "fresh", "built", "failed", "cancelled"};

struct level {
    const struct arguments *arguments;
    enum state state;
    char *reason;  /* why it is or was stale */
    json_t *stamp; /* of the results that were there */
    struct run run;
    struct error error; /* if it has failed */
};

struct build {
    const struct arguments *arguments;
    struct session *session;
    ARRAY(struct level) levels;
    char *version;  /* the baker's */
    json_t *inputs; /* the set of the identities of the files that any level needs */
    struct progress progress;
    const struct level *shown;
    double next_round;
    struct error *error; /* of what stops the whole build */
};

/* What has its "warnings", or NULL. */
static const json_t *warnings_holder(const struct level *level)
{
    return level->state == FRESH ? level->stamp : level->run.job;
}

static void announce(struct build *build, const struct level *level)
{
    progress_clear(&build->progress);
    const char *detail = level->state == FAILED  ? level->error.message
                         : level->state == STALE ? level->reason
                                                 : NULL;
    char *line = mem_format("%s: %s%s%s", level->arguments->name, state_names[level->state],
                            detail ? ": " : "", detail ? detail : "");
    text_repair(line);
    FILE *stream = build->arguments->json ? stderr : stdout;
    fprintf(stream, "%s\n", line);
    fflush(stream);
    free(line);
    if (level->state != FRESH || build->arguments->strict)
        progress_print_warnings(warnings_holder(level), stderr);
    submission_explain_missing(level->run.submission, level->run.job);
}

static void settle(struct build *build, struct level *level, enum state state)
{
    level->state = state;
    announce(build, level);
}

/* After a failed call: the build goes on, unless every other level would fare the same. */
static bool give_up_level(struct build *build, struct level *level)
{
    if (!build->session->interrupted)
        settle(build, level, FAILED);
    if (!build->session->interrupted && level->error.code != ERROR_UNAVAILABLE &&
        level->error.code != ERROR_UNAUTHORIZED)
        return true;
    *build->error = level->error;
    return false;
}

static void note_inputs(json_t *inputs, const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_object_set_new(inputs, file_identity(paths[i]).text, json_true());
}

static bool choose_levels(struct build *build, const struct project *project)
{
    const struct arguments *command = build->arguments;
    json_t *unknown = json_object();
    for (int i = 0; i < command->operand_count; i++)
        json_object_set_new_nocheck(unknown, command->operands[i], json_true());
    for (size_t i = 0; i < project->levels.count; i++) {
        const struct arguments *level = &project->levels.items[i];
        note_inputs(build->inputs, (const char **)level->operands, (size_t)level->operand_count);
        note_inputs(build->inputs, level->lights.items, level->lights.count);
        note_inputs(build->inputs, level->lightmaps.items, level->lightmaps.count);
        if (!command->operand_count || json_object_del(unknown, level->name) == 0)
            ARRAY_PUSH(build->levels, (struct level){level, .run.name = level->name});
    }
    bool known = !json_object_size(unknown) ||
                 error_set(build->error, ERROR_NOT_FOUND, "the project file has no level %s",
                           json_object_iter_key(json_object_iter(unknown)));
    json_decref(unknown);
    return known;
}

/* A farm's workers are of its version, and a private farm is of this program's. */
static bool learn_version(struct build *build)
{
    struct session *session = build->session;
    json_t *answer = NULL;
    if (!session->is_private && session_join(session, build->error))
        answer =
            session_insist(session, call_new(&session->address, "GET", "/whoami"), build->error);
    build->version = mem_format("%s", answer ? field_text(answer, "version") : baker_version);
    return session_drop(answer) || session->is_private;
}

static bool judge_level(struct build *build, struct level *level)
{
    level->stamp = stamp_read(level->arguments->output);
    if (build->arguments->force)
        level->reason = mem_format("--force was given");
    else if (!stamp_judge(level->stamp, level->arguments, build->version, build->session,
                          &level->reason, &level->error))
        return give_up_level(build, level);
    settle(build, level, level->reason ? STALE : FRESH);
    return true;
}

static bool write_results(struct build *build, struct level *level)
{
    const char *folder = level->arguments->output;
    const json_t *job = level->run.job;
    if (!download_check_spared(job, folder, build->inputs, &level->error) ||
        !download_artifacts(build->session, job, folder, &level->error))
        return false;
    stamp_remove_leftovers(level->stamp, folder, job, build->inputs);
    return stamp_write(folder, level->run.submission, build->version, job, &level->error);
}

/* Takes the result of a step of the level's run. */
static bool advance(struct build *build, struct level *level, bool stepped)
{
    if (!stepped)
        return give_up_level(build, level);
    if (!run_is_over(&level->run))
        return true;
    submission_list_identities(level->run.submission, build->inputs);
    bool succeeded = job_check_succeeded(level->run.job, &level->error);
    if (succeeded && !write_results(build, level))
        return give_up_level(build, level);
    settle(build, level, succeeded ? BUILT : FAILED);
    /* Otherwise the temporary folder would come to hold the whole game. */
    if (build->session->is_private)
        run_delete(&level->run, build->session);
    submission_free(level->run.submission);
    level->run.submission = NULL;
    return true;
}

static bool is_running(const struct level *level)
{
    return level->state == STALE && level->run.job;
}

static struct level *first_running(const struct build *build)
{
    for (size_t i = 0; i < build->levels.count; i++)
        if (is_running(&build->levels.items[i]))
            return &build->levels.items[i];
    return NULL;
}

static bool submit(struct build *build, struct level *level)
{
    /* Files that the scene once named are not carried over: they could stand in for new ones. */
    if (!level->run.submission)
        level->run.submission = submission_new(level->arguments, &level->error);
    return level->run.submission &&
           folder_check_writable(level->arguments->output, &level->error) &&
           run_submit(&level->run, build->session, &level->error);
}

/* All that the project's limit on jobs lets in. */
static bool submit_waiting(struct build *build)
{
    for (size_t i = 0; i < build->levels.count; i++) {
        struct level *level = &build->levels.items[i];
        if (level->state != STALE || level->run.job)
            continue;
        progress_clear(&build->progress);
        if (!session_join(build->session, build->error))
            return false;
        bool submitted = submit(build, level);
        if (!submitted && level->error.code == ERROR_TOO_MANY && first_running(build))
            return true;
        if (!advance(build, level, submitted))
            return false;
    }
    return true;
}

static double fraction_of(const json_t *job)
{
    return field_number(json_object_get(job, "progress"), "fraction");
}

static bool show(void *context, const json_t *job)
{
    struct build *build = context;
    const struct level *level = build->shown;
    /* Each new stream starts with the stages that are over. */
    if (job && fraction_of(job) < fraction_of(level->run.job))
        return true;
    if (job)
        progress_show(&build->progress, level->arguments->name, job);
    else
        progress_clear(&build->progress);
    return clock_steady() < build->next_round;
}

static bool make_round(struct build *build)
{
    double start = clock_steady();
    for (size_t i = 0; i < build->levels.count; i++) {
        struct level *level = &build->levels.items[i];
        if (is_running(level) && level != build->shown &&
            !advance(build, level, run_refresh(&level->run, build->session, &level->error)))
            return false;
    }
    build->next_round = start + (clock_steady() - start) / ROUND_SHARE + ROUND_SECONDS;
    return true;
}

static bool bake_stale(struct build *build)
{
    while (session_check_going(build->session, build->error) && submit_waiting(build)) {
        struct level *level = first_running(build);
        if (!level)
            return true;
        build->shown = level;
        if (!advance(build, level,
                     run_watch(&level->run, build->session, show, build, &level->error)) ||
            (clock_steady() >= build->next_round && !make_round(build)))
            break;
    }
    progress_clear(&build->progress);
    for (struct level *level; build->session->interrupted && (level = first_running(build));) {
        run_cancel(&level->run, build->session);
        settle(build, level, CANCELLED);
    }
    return false;
}

static json_t *describe(const struct level *level)
{
    json_t *warnings = json_object_get(warnings_holder(level), "warnings");
    return json_pack("{ss ss so so? so? so so?}", "name", level->arguments->name, "state",
                     state_names[level->state], "output", text_to_json(level->arguments->output),
                     "reason", level->reason ? text_to_json(level->reason) : NULL, "job",
                     json_incref(json_object_get(level->run.job, "id")), "warnings",
                     warnings ? json_incref(warnings) : json_array(), "error",
                     level->state == FAILED ? error_to_json(&level->error) : NULL);
}

static bool sum_up(const struct build *build, struct outcome *outcome)
{
    size_t counts[STATE_COUNT] = {0}, warned = 0, all = build->levels.count;
    for (const struct level *level = build->levels.items; level < build->levels.items + all;
         level++) {
        counts[level->state]++;
        warned += json_array_size(json_object_get(warnings_holder(level), "warnings")) > 0;
    }
    if (counts[FAILED])
        return error_set(build->error, ERROR_BAD_INPUT, "levels that failed: %zu of %zu",
                         counts[FAILED], all);
    outcome->status = counts[STALE] ? EXIT_DIFFERENT : EXIT_WARNED;
    if (counts[STALE])
        return error_set(build->error, ERROR_CONFLICT, "levels that are stale: %zu of %zu",
                         counts[STALE], all);
    return !build->arguments->strict || !warned ||
           error_set(build->error, ERROR_BAD_INPUT,
                     "levels with warnings, which --strict does not allow: %zu of %zu", warned,
                     all);
}

bool command_build(struct session *session, const struct arguments *arguments,
                   struct outcome *outcome, struct error *error)
{
    struct project *project = project_load(arguments, error);
    struct build build = {arguments, session, .inputs = json_object(), .error = error};
    bool done = project && choose_levels(&build, project) && learn_version(&build);
    for (size_t i = 0; done && i < build.levels.count; i++)
        done = judge_level(&build, &build.levels.items[i]);
    done = done && (arguments->check || bake_stale(&build)) && sum_up(&build, outcome);

    json_t *levels = json_array();
    json_object_set_new(outcome->report, "levels", levels);
    for (size_t i = 0; i < build.levels.count; i++) {
        struct level *level = &build.levels.items[i];
        json_array_append_new(levels, describe(level));
        run_clear(&level->run);
        json_decref(level->stamp);
        free(level->reason);
    }
    free(build.levels.items);
    free(build.version);
    json_decref(build.inputs);
    project_free(project);
    return done;
}

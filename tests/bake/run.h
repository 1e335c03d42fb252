/* Runs a job's stages in this process, as a farm would. */
#pragma once

#include "worker/task/task.h"

struct run_options {
    int workers, threads; /* 0 for one */
    const struct task_input *uploads;
    size_t upload_count;
};

struct run {
    bool ok;
    struct error error;
    ARRAY(struct task_output) artifacts, previews;
};

/* `settings` are as a user gives them, but live_preview is off unless they name it. */
struct run run_job(const json_t *settings, const struct run_options *options);
void run_clear(struct run *run);

/* Fails the test if there is none of that name. */
struct bytes run_artifact(const struct run *run, const char *name);

/* One scene on its way through a farm. A job that lacks files which can be found is replaced by one
 * that has them, so a run may be several jobs in turn. */
#pragma once

#include "client/follow.h"
#include "client/submission.h"

struct run {
    struct submission *submission;
    const char *name; /* for messages, if there are other runs; or NULL */
    json_t *job;      /* as last seen; NULL until it is submitted */
};

bool run_submit(struct run *run, struct session *session, struct error *error);

/* Follows the job until it ends or is replaced, or `observe` returns false. `observe` sees NULL
 * before the run prints anything. */
bool run_watch(struct run *run, struct session *session, follow_observer *observe, void *context,
               struct error *error);

/* Looks at the job once. */
bool run_refresh(struct run *run, struct session *session, struct error *error);

bool run_is_over(const struct run *run);

/* These say so if the farm could not be told. */
void run_cancel(struct run *run, struct session *session);
void run_delete(const struct run *run, struct session *session);

void run_clear(struct run *run);

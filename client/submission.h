/* What `bake` sends: the scene, its files and the settings. */
#pragma once

#include "client/arguments.h"
#include "client/session.h"

struct submission;

/* Checks the settings, and that each file can be read. `arguments` is borrowed. */
struct submission *submission_new(const struct arguments *arguments, struct error *error);
void submission_free(struct submission *submission);

/* Returns the new job. */
json_t *submission_send(struct submission *submission, struct session *session,
                        struct error *error);

/* Fails if writing the job's artifacts into `folder` would change one of the files sent. */
bool submission_check_spared(const struct submission *submission, const json_t *job,
                             const char *folder, struct error *error);

/* Says where the job's missing files were looked for, if it has any. */
void submission_explain_missing(const struct submission *submission, const json_t *job);

/* Adds those of the job's missing files that can be found, and returns how many were new. */
size_t submission_add_missing(struct submission *submission, const json_t *job);

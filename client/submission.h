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

/* Hashes the files that it has not hashed yet. */
bool submission_hash(struct submission *submission, struct session *session, struct error *error);

/* Once it is hashed, all that a result depends on, as a new object: the resolved "settings", the
 * "inputs", and the "references" that it has looked for. */
json_t *submission_describe(const struct submission *submission);

/* Adds each file's identity to the keys of `set`. */
void submission_list_identities(const struct submission *submission, json_t *set);

/* Says where the job's missing files were looked for, if it has any. */
void submission_explain_missing(const struct submission *submission, const json_t *job);

/* Adds the files that can be found for these references of the scene, and returns how many were
 * new. The second takes those that a job reports missing. */
size_t submission_find(struct submission *submission, const json_t *references);
size_t submission_add_missing(struct submission *submission, const json_t *job);

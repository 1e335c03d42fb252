/* The commands for jobs that a farm already has. */
#pragma once

#include "client/arguments.h"
#include "client/session.h"

bool command_jobs(struct session *session, const struct arguments *arguments, struct error *error);
bool command_status(struct session *session, const struct arguments *arguments,
                    struct error *error);
bool command_fetch(struct session *session, const struct arguments *arguments, struct error *error);
bool command_cancel(struct session *session, const struct arguments *arguments,
                    struct error *error);
bool command_delete(struct session *session, const struct arguments *arguments,
                    struct error *error);

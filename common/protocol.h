/* What the server, its workers and its clients agree on. docs/api.md and docs/chunks.md have the
 * rest. */
#pragma once

#include "common/field.h"

#define API_PREFIX "/api/v1"
#define TOKEN_VARIABLE "BAKEFARM_TOKEN"
#define SERVER_VARIABLE "BAKEFARM_SERVER"
#define CA_VARIABLE "BAKEFARM_CA"

/* The server's first line of output: this, its URL and, if it is temporary, the token. */
#define LISTENING_PREFIX "Listening on "
#define LISTENING_TOKEN "/#token="

#define DATA_DATABASE "bakefarm.db"
/* Parts of the server's data folder that a worker on the same disk uses too. */
#define DATA_BLOBS "blobs"
#define DATA_SCRATCH "tmp"
/* Where such a worker leaves an output, given the scratch folder, the lease and its index. */
#define HANDOVER_FORMAT "%s/%s-%zu"

/* A job's priority goes from minus this to this. */
#define MAX_PRIORITY 100

/* Grows when the workers' API changes. */
#define PROTOCOL_VERSION 1
/* The longest that the server holds a worker's poll. */
#define MAX_POLL_SECONDS 5

/* The longest line of JSON that a baker or a worker may send. */
#define MAX_RESULT_BYTES (16 << 20)

static inline bool job_has_ended(const json_t *job)
{
    return !field_is(job, "state", "queued") && !field_is(job, "state", "running");
}

/* An artifact's name becomes a file's on the user's disk, so it may not lead anywhere else. */
static inline bool artifact_name_is_valid(const char *name)
{
    return strspn(name, ".") < strlen(name) && strlen(name) <= 255 && !strpbrk(name, "/\\\r\n");
}

/* What the server refuses to go past. docs/api.md states these for users. */
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A submission */
#define DEFAULT_UPLOAD_BYTES (INT64_C(16) << 30)
#define MAX_FORM_PARTS 10000
#define MAX_FIELD_BYTES (1 << 20)
#define MAX_STORED_BYTES (4 << 20)
#define MAX_NAME_BYTES 1024
#define MAX_JOB_LABELS 32
#define MAX_LABEL_BYTES 256
#define MAX_IDEMPOTENCY_KEY_BYTES 255

/* The name of a token, a project or a label, which must be safe in a URL and in a log */
#define MAX_ID_BYTES 64
#define ID_RULE "up to 64 letters, digits and . _ - @, starting with a letter or a digit"

static inline bool id_is_valid(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) ||
           (length && text[length] && strchr("._-@", text[length])))
        length++;
    return length && length <= MAX_ID_BYTES && !text[length];
}

#define DAY_SECONDS 86400
/* How long an upload that no job has taken is kept */
#define UPLOAD_SECONDS DAY_SECONDS

/* Above any job's number or file's size, and exact as a double */
#define MAX_EXACT_NUMBER 0x1p53

/* Reading jobs */
#define DEFAULT_PAGE_JOBS 50
#define MAX_PAGE_JOBS 500
#define MAX_WAIT_SECONDS 600
#define MAX_JOB_LOG_LINES 1000
#define MAX_JOB_WARNINGS 200
#define MAX_JOB_MISSING_FILES 4096

/* Plans and results */
#define MAX_JOB_STAGES 1024
#define MAX_JOB_CHUNKS 250000
#define MAX_STAGE_NAME 64
#define MAX_CHUNK_OUTPUTS 4096
#define MAX_BLOB_BYTES (INT64_C(64) << 30)
#define MAX_UNITS (INT64_C(1) << 44)

/* Scheduling, and giving up */
#define MAX_SHARE 1000
#define MAX_WORKER_ID 64
#define MAX_POLL_LIST 64
#define MAX_CHUNK_FAILURES 3
#define MAX_CHUNK_LOSSES 10
#define MAX_WORKER_STRIKES 3
#define MAX_JOB_REMAKES 10

/* What each leaves free on the disk. Uploads stop first, so that jobs under way may finish. */
#define UPLOAD_SPARE_BYTES (32 << 20)
#define RESULT_SPARE_BYTES (16 << 20)

/* Connections */
#define DEFAULT_CONNECTIONS 16384
#define DEFAULT_TIMEOUT_SECONDS 60
#define MIN_BODY_RATE 1024 /* bytes a second */

/* Those that the command line sets */
struct limits {
    int64_t upload_bytes; /* of a job's files together */
    int connections;
    int timeout_seconds; /* how long a client may keep the server waiting */
};

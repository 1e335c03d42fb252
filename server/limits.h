/* What the server refuses to go past. docs/api.md states these for users. */
#pragma once

#include <stdint.h>

/* A submission */
#define MAX_UPLOAD_BYTES (INT64_C(16) << 30)
#define MAX_FORM_PARTS 10000
#define MAX_FIELD_BYTES (1 << 20)
#define MAX_NAME_BYTES 1024

/* Reading jobs */
#define DEFAULT_PAGE_JOBS 50
#define MAX_PAGE_JOBS 500
#define MAX_WAIT_SECONDS 600
#define MAX_JOB_WARNINGS 200
#define MAX_JOB_MISSING_FILES 4096

/* Plans and results */
#define MAX_JOB_STAGES 1024
#define MAX_JOB_CHUNKS 250000
#define MAX_STAGE_NAME 64
#define MAX_CHUNK_OUTPUTS 4096
#define MAX_BLOB_BYTES (INT64_C(64) << 30)
#define MAX_UNITS (INT64_C(1) << 44)
#define MAX_CHUNK_FAILURES 3

/* Connections */
#define MAX_CONNECTIONS 16384
#define IDLE_CONNECTION_SECONDS 60

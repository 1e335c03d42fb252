/* What a chunk has to tell the user besides its result. For one thread at a time. */
#pragma once

#include <jansson.h>

/* {0} is empty. Both are arrays of strings without repeats, or NULL. */
struct report {
    json_t *warnings;
    json_t *missing_files;
};

/* Adds a sentence that names the file, mesh or light, and what to do about it. Past
 * REPORT_MAX_WARNINGS, one last warning says that there were more. */
#define REPORT_MAX_WARNINGS 50
void report_warn(struct report *report, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Records a file that the scene names and the job lacks, so that a client can send it. `path` is
 * relative to the scene file's folder, with forward slashes and no escapes; or absolute, if the
 * scene has it so. */
#define REPORT_MAX_MISSING 4096
void report_missing(struct report *report, const char *path);

void report_clear(struct report *report);

/* A list for a warning, such as `"a", "b" and 3 more`. {0} is empty. */
struct names {
    char text[600];
    size_t count, listed_length;
};

/* `remark`, if not NULL, follows the name in brackets. */
void names_add(struct names *names, const char *name, const char *remark);

/* Shows a job's progress on standard error: as a bar on a terminal, and as lines in a log. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* {0} has shown nothing. */
struct progress {
    bool bar_is_shown;
    double last_time;
    char last_message[256];
};

/* `name` goes before the job's message, unless it is NULL. */
void progress_show(struct progress *progress, const char *name, const json_t *job);

/* Removes the bar, so that other text can follow. */
void progress_clear(struct progress *progress);

/* Prints each of the job's warnings on a line. */
void progress_print_warnings(const json_t *job, FILE *stream);

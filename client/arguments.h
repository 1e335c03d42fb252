/* What a command is given, and what it hands back. Texts are borrowed from main. */
#pragma once

#include "common/error.h"
#include "common/options.h"

#include <jansson.h>

#define EXIT_DIFFERENT 3
#define EXIT_WARNED 4
#define EXIT_TIMED_OUT 124
#define EXIT_INTERRUPTED 130

struct arguments {
    char **operands;
    int operand_count;
    const char *server, *output, *settings, *root, *name;
    const char *search, *state, *project, *project_file;
    int priority;
    double timeout_seconds, tolerance_percent;
    bool json, strict, require_server, check, force;
    text_list sets; /* each holds an equals sign */
    text_list lights, lightmaps, labels;
    const json_t *preset; /* a project file's settings, which the others override */
};

struct outcome {
    json_t *report; /* an object, which main prints under --json */
    int status;     /* to exit with after a failure; it starts as EXIT_FAILURE */
};

struct session;

typedef bool command_function(struct session *session, const struct arguments *arguments,
                              struct error *error);

/* Under --json, it leaves standard output alone. */
typedef bool reporting_function(struct session *session, const struct arguments *arguments,
                                struct outcome *outcome, struct error *error);

/* The command line after the subcommand's name. Texts are borrowed from main. */
#pragma once

#include "common/error.h"
#include "common/memory.h"

struct arguments {
    char **operands;
    int operand_count;
    const char *server, *output, *settings, *root, *name;
    const char *priority, *search, *state, *project;
    bool json;
    ARRAY(const char *) sets; /* each holds an equals sign */
    ARRAY(const char *) lights, lightmaps, labels;
};

struct session;

typedef bool command_function(struct session *session, const struct arguments *arguments,
                              struct error *error);

/* The command line after the subcommand's name. Texts are borrowed from main. */
#pragma once

#include "common/memory.h"

struct arguments {
    char **operands;
    int operand_count;
    const char *server, *output, *settings, *root, *name;
    ARRAY(const char *) sets; /* each holds an equals sign */
    ARRAY(const char *) lights, lightmaps;
};

/* The project file: a game's levels, and how each is baked. docs/pipelines.md has its keys. */
#pragma once

#include "client/arguments.h"

#define PROJECT_FILE "bakefarm.json"

struct project {
    /* For each, what `bakefarm bake` would be given. Its name and output are always set. */
    ARRAY(struct arguments) levels;
    json_t *kept; /* owns what they point to */
};

/* `command` names the file, and is borrowed: each level has its options too. */
struct project *project_load(const struct arguments *command, struct error *error);
void project_free(struct project *project);

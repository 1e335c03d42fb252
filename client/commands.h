/* The command line of bakefarm. */
#pragma once

#include "client/arguments.h"

enum farm_use {
    FARM_NAMED,
    FARM_ANY,       /* a private one if none is named */
    FARM_IF_NEEDED, /* the same, but the command calls session_join itself */
    FARM_NONE,      /* it gets no session */
};

/* A command row's action. It has one of the two functions. */
struct action {
    command_function *run;
    reporting_function *report;
    enum farm_use farm;
    bool needs_output;
};

extern const struct program bakefarm_program;

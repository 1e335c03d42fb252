/* A program's tables as text for people, on standard output. */
#pragma once

#include "common/options.h"

/* With a command, only what concerns it. */
void manual_print_help(const struct program *program, const struct command_row *command);

/* For man. */
void manual_print_page(const struct program *program);

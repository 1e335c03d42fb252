/* A program's tables as a script that completes its command line. */
#pragma once

#include "common/options.h"

/* Prints it on standard output. False unless `shell` is bash, zsh or fish. */
bool completion_print(const struct program *program, const char *shell);

/* What the programs' command lines share. These end the process, so only main.c calls them. */
#pragma once

#define EXIT_USAGE 2

/* Says what is wrong, unless `format` is NULL because getopt has, and points to --help. */
_Noreturn void options_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The value of `option`, which must be a whole number from `min` to `max`. */
int options_integer(const char *option, const char *text, int min, int max);

_Noreturn void options_print_version(void);

/* What the programs' command lines share. These end the process, so they come before any work. */
#pragma once

#include <stdint.h>

#define EXIT_USAGE 2

/* Says what is wrong, unless `format` is NULL because getopt has, and points to --help. */
_Noreturn void options_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The value of `option`, which must be a whole number from `min` to `max`. */
int options_integer(const char *option, const char *text, int min, int max);

/* A number of bytes, such as 500M or 1.5G. The units K, M, G and T are powers of 1024. */
int64_t options_size(const char *option, const char *text);

_Noreturn void options_print_version(void);

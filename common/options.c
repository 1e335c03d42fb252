#include "common/options.h"

#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void options_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (format)
        vwarnx(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
    exit(EXIT_USAGE);
}

int options_integer(const char *option, const char *text, int min, int max)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < min || value > max)
        options_refuse("%s takes a whole number from %d to %d, not '%s'", option, min, max, text);
    return (int)value;
}

void options_print_version(void)
{
    printf("%s %s\n", program_invocation_short_name, PACKAGE_VERSION);
    exit(EXIT_SUCCESS);
}

#include "common/options.h"

#include "common/version.h"
#include <ctype.h>

#include <err.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

int64_t options_size(const char *option, const char *text)
{
    static const char units[] = "KMGT";
    char *end;
    double number = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    double bytes = unit ? ldexp(number, 10 * (int)(unit - units + 1)) : number;
    if (end == text || (unit ? end[1] : *end) || !(bytes >= 0 && bytes < 0x1p62))
        options_refuse("%s takes a size such as 500M or 8G, not '%s'", option, text);
    return (int64_t)bytes;
}

void options_print_version(void)
{
    printf("%s %s\n", program_invocation_short_name, baker_version);
    exit(EXIT_SUCCESS);
}

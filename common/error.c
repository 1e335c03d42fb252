#include "common/error.h"

#include "common/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int status;
    bool retry;
} kinds[] = {
#define X(suffix, name, status, retry) {name, status, retry},
    ERROR_LIST(X)
#undef X
};

void error_format(struct error *error, enum error_code code, const char *format, ...)
{
    /* An argument may point into the message that it replaces. */
    char message[sizeof error->message] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_repair(message);
    memcpy(error->message, message, sizeof message);
    error->code = code;
}

void error_format_context(struct error *error, const char *format, ...)
{
    char context[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    error_format(error, error->code, "%s: %s", context, error->message);
}

const char *error_name(enum error_code code)
{
    return kinds[code].name;
}

enum error_code error_from_name(const char *name)
{
    for (size_t i = 0; name && i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(kinds[i].name, name) == 0)
            return (enum error_code)i;
    return ERROR_INTERNAL;
}

enum error_code error_from_errno(int number)
{
    return number == ENOSPC || number == EDQUOT ? ERROR_NO_SPACE : ERROR_IO;
}

int error_http_status(enum error_code code)
{
    return kinds[code].status;
}

bool error_is_retryable(enum error_code code)
{
    return kinds[code].retry;
}

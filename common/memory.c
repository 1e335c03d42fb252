#include "common/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *block, size_t count, size_t size)
{
    if (!block) {
        fprintf(stderr, "%s: out of memory for %zu items of %zu bytes\n",
                program_invocation_short_name, count, size);
        abort();
    }
    return block;
}

void *mem_alloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size), count, size);
}

void *mem_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size), count, size);
}

void *mem_copy(const void *source, size_t count, size_t size)
{
    void *copy = mem_resize(NULL, count, size);
    return count ? memcpy(copy, source, count * size) : copy;
}

char *mem_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text, 1, strlen(format));
}

#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
    size_t kept = buffer_size(buffer);
    ARRAY_RESERVE(buffer->bytes, kept + size);
    if (buffer->start)
        memmove(buffer->bytes.items, buffer->bytes.items + buffer->start, kept);
    memcpy(buffer->bytes.items + kept, data, size);
    buffer->bytes.count = kept + size;
    buffer->start = 0;
}

void buffer_print(struct buffer *buffer, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        abort();
    buffer_add(buffer, text, (size_t)size);
    free(text);
}

size_t buffer_take(struct buffer *buffer, char *destination, size_t room)
{
    size_t size = buffer_size(buffer) < room ? buffer_size(buffer) : room;
    if (size)
        memcpy(destination, buffer->bytes.items + buffer->start, size);
    buffer->start += size;
    buffer->searched = 0;
    return size;
}

char *buffer_take_line(struct buffer *buffer)
{
    size_t size = buffer_size(buffer);
    if (buffer->searched == size)
        return NULL;
    char *line = buffer->bytes.items + buffer->start;
    char *end = memchr(line + buffer->searched, '\n', size - buffer->searched);
    buffer->searched = end ? 0 : size;
    if (!end)
        return NULL;
    *end = '\0';
    buffer->start += (size_t)(end + 1 - line);
    return line;
}

void buffer_clear(struct buffer *buffer)
{
    free(buffer->bytes.items);
    *buffer = (struct buffer){0};
}

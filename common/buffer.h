/* Bytes that are added at one end and taken from the other. */
#pragma once

#include "common/memory.h"

/* {0} is empty. Until something is taken, `bytes` holds all that was added. */
struct buffer {
    ARRAY(char) bytes;
    size_t start;    /* of what has not been taken */
    size_t searched; /* bytes after `start` that are known to hold no line end */
};

static inline size_t buffer_size(const struct buffer *buffer)
{
    return buffer->bytes.count - buffer->start;
}

void buffer_add(struct buffer *buffer, const void *data, size_t size);

/* Adds formatted text, with no terminator. */
void buffer_print(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Moves up to `room` bytes out, and returns how many. */
size_t buffer_take(struct buffer *buffer, char *destination, size_t room);

/* The next whole line without its end, valid until the next buffer_add; or NULL. */
char *buffer_take_line(struct buffer *buffer);

/* Frees the bytes, and leaves it empty. */
void buffer_clear(struct buffer *buffer);

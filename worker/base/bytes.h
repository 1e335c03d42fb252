#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Borrowed bytes. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

/* Owned bytes: free(buffer.data) releases them. */
struct buffer {
    uint8_t *data;
    size_t size;
};

static inline struct bytes buffer_bytes(struct buffer buffer)
{
    return (struct bytes){buffer.data, buffer.size};
}

static inline struct bytes bytes_of_text(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool bytes_hold_at(struct bytes bytes, size_t offset, const char *text)
{
    return bytes.size >= offset + strlen(text) &&
           memcmp(bytes.data + offset, text, strlen(text)) == 0;
}

static inline bool bytes_start_with(struct bytes bytes, const char *text)
{
    return bytes_hold_at(bytes, 0, text);
}

#pragma once

#include <stddef.h>
#include <stdint.h>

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

/* Allocation that never returns NULL: when memory runs out, or a size overflows, the process says
 * so and aborts. Sizes that come from input must be checked against a limit first. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Zeroed. All results are released with free(). */
void *mem_alloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *mem_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
void *mem_copy(const void *source, size_t count, size_t size) __attribute__((returns_nonnull));
char *mem_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* A growing array; {0} is empty, and free(array.items) releases it. */
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Makes room for `wanted` items in all. New room is not zeroed. */
#define ARRAY_RESERVE(array, wanted)                                                 \
    ((array).items && (size_t)(wanted) <= (array).capacity                           \
         ? (void)0                                                                   \
         : (void)((array).capacity = mem_grown_capacity((array).capacity, (wanted)), \
                  (array).items =                                                    \
                      mem_resize((array).items, (array).capacity, sizeof *(array).items)))

#define ARRAY_PUSH(array, ...)                \
    (ARRAY_RESERVE(array, (array).count + 1), \
     (void)((array).items[(array).count++] = (__VA_ARGS__)))

static inline size_t mem_grown_capacity(size_t capacity, size_t wanted)
{
    return wanted > capacity * 2 ? wanted : capacity * 2;
}

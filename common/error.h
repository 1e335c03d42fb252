/* The one error type. Fallible functions return false or NULL and fill the caller's struct. */
#pragma once

#include <stdbool.h>

/* X(enum suffix, API name, HTTP status, whether another attempt may succeed) */
#define ERROR_LIST(X)                           \
    X(INTERNAL, "internal", 500, true)          \
    X(IO, "io", 500, true)                      \
    X(UNAVAILABLE, "unavailable", 503, true)    \
    X(NO_SPACE, "no_space", 507, true)          \
    X(BAD_REQUEST, "bad_request", 400, false)   \
    X(UNAUTHORIZED, "unauthorized", 401, false) \
    X(FORBIDDEN, "forbidden", 403, false)       \
    X(BAD_METHOD, "bad_method", 405, false)     \
    X(NOT_FOUND, "not_found", 404, false)       \
    X(CONFLICT, "conflict", 409, false)         \
    X(TOO_LARGE, "too_large", 413, false)       \
    X(BAD_RANGE, "bad_range", 416, false)       \
    X(TOO_MANY, "too_many", 429, false)         \
    X(OVER_QUOTA, "over_quota", 507, false)     \
    X(BAD_SETTING, "bad_setting", 400, false)   \
    X(BAD_INPUT, "bad_input", 422, false)

enum error_code {
#define X(suffix, name, status, retry) ERROR_##suffix,
    ERROR_LIST(X)
#undef X
};

struct error {
    enum error_code code;
    char message[1024]; /* valid UTF-8; names the file, field or mesh at fault */
};

void error_format(struct error *error, enum error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void error_format_context(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Both are false, so that `return error_set(...)` fails a function. error_context puts
 * "CONTEXT: " before the message. They are macros so that static analysis sees the value. */
#define error_set(...) (error_format(__VA_ARGS__), error_false())
#define error_context(...) (error_format_context(__VA_ARGS__), error_false())

static inline bool error_false(void)
{
    return false;
}

const char *error_name(enum error_code code);
/* An unknown name gives ERROR_INTERNAL. */
enum error_code error_from_name(const char *name);
/* ERROR_NO_SPACE for the errno of a full disk, and otherwise ERROR_IO. */
enum error_code error_from_errno(int number);
int error_http_status(enum error_code code);
bool error_is_retryable(enum error_code code);

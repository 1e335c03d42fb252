/* SHA-256 as text: the name of every blob, and the form in which tokens are stored. */
#pragma once

#include "common/error.h"

#include <nettle/sha2.h>

#define DIGEST_LENGTH 64

struct digest {
    char hex[DIGEST_LENGTH + 1];
};

struct digest digest_finish(struct sha256_ctx *context);
struct digest digest_of_text(const char *text);
bool digest_of_file(const char *path, struct digest *digest, int64_t *size, struct error *error);

/* `length` hexadecimal digits, at most DIGEST_LENGTH, that nobody can guess. */
struct digest digest_random(size_t length);

/* True for the text of a digest and nothing else, so that it is safe as a file name. */
bool digest_is_valid(const char *text);

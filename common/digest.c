#include "common/digest.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <nettle/base16.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct digest from_bytes(const uint8_t bytes[SHA256_DIGEST_SIZE])
{
    struct digest digest = {0};
    base16_encode_update(digest.hex, SHA256_DIGEST_SIZE, bytes);
    return digest;
}

struct digest digest_finish(struct sha256_ctx *context)
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
    sha256_digest(context, sizeof bytes, bytes);
    return from_bytes(bytes);
}

struct digest digest_of_text(const char *text)
{
    struct sha256_ctx context;
    sha256_init(&context);
    sha256_update(&context, strlen(text), (const uint8_t *)text);
    return digest_finish(&context);
}

bool digest_of_file(const char *path, struct digest *digest, int64_t *size, struct error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return error_set(error, ERROR_IO, "cannot open %s: %s", path, strerror(errno));
    struct sha256_ctx context;
    sha256_init(&context);
    uint8_t piece[64 * 1024];
    ssize_t count;
    for (*size = 0; (count = read(file, piece, sizeof piece)) > 0; *size += count)
        sha256_update(&context, (size_t)count, piece);
    if (count < 0)
        error_format(error, ERROR_IO, "cannot read %s: %s", path, strerror(errno));
    close(file);
    *digest = digest_finish(&context);
    return count == 0;
}

struct digest digest_random(size_t length)
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
    if (getentropy(bytes, sizeof bytes) != 0)
        err(EXIT_FAILURE, "the system gives no random numbers");
    struct digest digest = from_bytes(bytes);
    digest.hex[length] = '\0';
    return digest;
}

bool digest_is_valid(const char *text)
{
    return strspn(text, "0123456789abcdef") == DIGEST_LENGTH && !text[DIGEST_LENGTH];
}

#include "worker/input/path.h"

#include "common/memory.h"

#include <ctype.h>
#include <string.h>
#include <unicase.h>

#define FILE_SCHEME "file:"

static bool has_scheme(const char *path)
{
    return strncasecmp(path, FILE_SCHEME, strlen(FILE_SCHEME)) == 0;
}

static bool is_slash(char c)
{
    return c == '/' || c == '\\';
}

bool path_is_absolute(const char *path)
{
    return is_slash(path[0]) || has_scheme(path) ||
           (isalpha((unsigned char)path[0]) && path[1] == ':' && is_slash(path[2]));
}

char *path_clean(const char *path)
{
    if (has_scheme(path))
        path += strlen(FILE_SCHEME);
    /* Each part is written with a slash after it. Nothing before `fixed` can be climbed out of. */
    char *clean = mem_alloc(strlen(path) + 2, 1);
    size_t root = is_slash(*path), fixed = root, end = root;
    clean[0] = '/';
    while (*path) {
        size_t length = strcspn(path, "/\\");
        bool up = length == 2 && memcmp(path, "..", 2) == 0;
        if (up && end > fixed) {
            for (end--; end > fixed && clean[end - 1] != '/';)
                end--;
        } else if (length > 1 || (length == 1 && *path != '.')) {
            memcpy(clean + end, path, length);
            end += length;
            clean[end++] = '/';
            fixed = up ? end : fixed;
        }
        path += length + (path[length] != 0);
    }
    clean[end > root ? end - 1 : end] = 0;
    return clean;
}

bool path_is_foreign(const char *path)
{
    char *clean = path_clean(path);
    bool foreign = path_is_absolute(path) || strncmp(clean, "../", 3) == 0;
    free(clean);
    return foreign;
}

char *path_beside(const char *from, const char *reference)
{
    const char *slash = strrchr(from, '/');
    if (!slash || path_is_absolute(reference))
        return path_clean(reference);
    char *joined = mem_format("%.*s/%s", (int)(slash - from), from, reference);
    char *clean = path_clean(joined);
    free(joined);
    return clean;
}

char *path_unescape(const char *path)
{
    char *plain = mem_alloc(strlen(path) + 1, 1);
    for (char *out = plain; *path; out++) {
        long byte = 0;
        if (*path == '%' && isxdigit((unsigned char)path[1]) && isxdigit((unsigned char)path[2]))
            byte = strtol((char[]){path[1], path[2], 0}, NULL, 16);
        *out = byte ? (char)byte : *path;
        path += byte ? 3 : 1;
    }
    return plain;
}

char *path_fold(const char *path)
{
    size_t size;
    uint8_t *folded =
        u8_casefold((const uint8_t *)path, strlen(path) + 1, NULL, UNINORM_NFKC, NULL, &size);
    if (!folded)
        abort(); /* only for want of memory */
    return (char *)folded;
}

bool path_has_extension(const char *path, const char *const extensions[])
{
    size_t length = strlen(path);
    for (; *extensions; extensions++) {
        size_t tail = strlen(*extensions);
        if (length >= tail && strcasecmp(path + length - tail, *extensions) == 0)
            return true;
    }
    return false;
}

#include "common/file.h"

#include "common/memory.h"
#include "common/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define PIECE (1 << 16)

void *file_read(const char *path, size_t limit, size_t *size, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    ARRAY(char) bytes = {0};
    while (file && !feof(file) && !ferror(file) && bytes.count <= limit) {
        ARRAY_RESERVE(bytes, bytes.count + PIECE);
        bytes.count += fread(bytes.items + bytes.count, 1, PIECE, file);
    }
    bool read =
        ((file && !ferror(file)) || error_set(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_IO,
                                              "cannot read %s: %s", path, strerror(errno))) &&
        (bytes.count <= limit ||
         error_set(error, ERROR_TOO_LARGE, "%s is past the limit of %zu MiB", path, limit >> 20));
    if (file)
        fclose(file);
    *size = bytes.count;
    if (read)
        return bytes.items;
    free(bytes.items);
    return NULL;
}

json_t *file_read_json(const char *path, size_t limit, enum error_code code, struct error *error)
{
    size_t size;
    void *text = file_read(path, limit, &size, error);
    json_t *json = text ? text_parse_json(text, size, path, code, error) : NULL;
    free(text);
    return json;
}

struct file_identity file_identity(const char *path)
{
    struct file_identity identity = {0};
    struct stat status;
    if (stat(path, &status) == 0)
        snprintf(identity.text, sizeof identity.text, "%llx:%llx",
                 (unsigned long long)status.st_dev, (unsigned long long)status.st_ino);
    return identity;
}

char *file_under(const char *folder, const char *name)
{
    bool needs_slash = *folder && folder[strlen(folder) - 1] != '/';
    return mem_format("%s%s%s", folder, needs_slash ? "/" : "", name);
}

char *file_beside(const char *path, const char *name)
{
    return mem_format("%.*s%s", *name == '/' ? 0 : (int)(basename(path) - path), path, name);
}

#include "worker/task/blob_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool map_file(const char *path, struct bytes *bytes, struct error *error)
{
    struct stat status;
    const void *data = MAP_FAILED;
    int file = open(basename(path), O_RDONLY | O_CLOEXEC);
    if (file >= 0 && fstat(file, &status) == 0)
        data = status.st_size ? mmap(NULL, (size_t)status.st_size, PROT_READ,
                                     MAP_PRIVATE | MAP_POPULATE, file, 0)
                              : "";
    if (data == MAP_FAILED)
        error_format(error, ERROR_IO, "cannot read an input: %s", strerror(errno));
    else
        *bytes = (struct bytes){data, (size_t)status.st_size};
    if (file >= 0)
        close(file);
    return data != MAP_FAILED;
}

bool blob_files_map(struct blob_files *files, const char *path, bool keep, struct bytes *bytes,
                    struct error *error)
{
    for (size_t i = 0; keep && i < files->mappings.count; i++) {
        const struct mapping *mapping = &files->mappings.items[i];
        if (mapping->kept_path && strcmp(mapping->kept_path, path) == 0) {
            *bytes = mapping->bytes;
            return true;
        }
    }
    if (!map_file(path, bytes, error))
        return false;
    ARRAY_PUSH(files->mappings, (struct mapping){keep ? mem_format("%s", path) : NULL, *bytes});
    return true;
}

void blob_files_release(struct blob_files *files, bool kept_too)
{
    size_t left = 0;
    for (size_t i = 0; i < files->mappings.count; i++) {
        struct mapping mapping = files->mappings.items[i];
        if (mapping.kept_path && !kept_too) {
            files->mappings.items[left++] = mapping;
            continue;
        }
        if (mapping.bytes.size)
            munmap((void *)mapping.bytes.data, mapping.bytes.size);
        free(mapping.kept_path);
    }
    files->mappings.count = left;
    if (kept_too) {
        free(files->mappings.items);
        *files = (struct blob_files){0};
    }
}

char *blob_files_write(const char *folder, struct bytes bytes, struct error *error)
{
    char *path = mem_format("%s/out-XXXXXX", folder);
    FILE *file = fdopen(mkstemp(path + (basename(folder) - folder)), "wb");
    bool written = file && (!bytes.size || fwrite(bytes.data, bytes.size, 1, file) == 1);
    if (file && fclose(file) == 0 && written)
        return path;
    error_format(error, ERROR_IO, "cannot write a result: %s", strerror(errno));
    free(path);
    return NULL;
}

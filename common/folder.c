#include "common/folder.h"

#include "common/digest.h"
#include "common/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A name that nobody gives a folder of their own. */
#define TEMP_PREFIX "bakefarm-scratch-"
#define TEMP_DIGITS 16

bool folder_make(const char *path, mode_t mode, struct error *error)
{
    char *parent = mem_format("%s", path);
    for (char *slash = strchr(parent, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (!slash[strspn(slash, "/")])
            break;
        *slash = '\0';
        mkdir(parent, 0777);
        *slash = '/';
    }
    free(parent);
    struct stat status;
    if (mkdir(path, mode) == 0 ||
        (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return true;
    return error_set(error, ERROR_IO, "cannot make the folder %s: %s", path, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

int folder_lock(const char *path)
{
    int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0) {
        int cause = errno;
        close(lock);
        errno = cause;
        return -1;
    }
    return lock;
}

static void remove_abandoned(const char *parent)
{
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (strncmp(entry->d_name, TEMP_PREFIX, strlen(TEMP_PREFIX)) != 0 ||
            strlen(entry->d_name) != strlen(TEMP_PREFIX) + TEMP_DIGITS)
            continue;
        char *path = mem_format("%s/%s", parent, entry->d_name);
        struct stat status;
        int lock = lstat(path, &status) == 0 && status.st_uid == geteuid() ? folder_lock(path) : -1;
        if (lock >= 0) {
            folder_remove(path);
            close(lock);
        }
        free(path);
    }
    closedir(listing);
}

struct temp_folder *temp_folder_new(const char *parent, struct error *error)
{
    if (!parent)
        parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = P_tmpdir;
    char *base = realpath(parent, NULL);
    if (!base) {
        error_format(error, ERROR_IO, "cannot use the folder %s: %s", parent, strerror(errno));
        return NULL;
    }
    remove_abandoned(base);

    /* It gets its name only once it is locked, or another process could think it abandoned. */
    struct temp_folder *folder = mem_alloc(1, sizeof *folder);
    folder->path = mem_format("%s/" TEMP_PREFIX "%s", base, digest_random(TEMP_DIGITS).hex);
    char *first_name = mem_format("%s.new", folder->path);
    folder->lock = mkdir(first_name, 0700) == 0 ? folder_lock(first_name) : -1;
    if (folder->lock < 0 || rename(first_name, folder->path) != 0) {
        error_format(error, ERROR_IO, "cannot make a folder in %s: %s", base, strerror(errno));
        rmdir(first_name);
        temp_folder_free(folder);
        folder = NULL;
    }
    free(first_name);
    free(base);
    return folder;
}

void temp_folder_free(struct temp_folder *folder)
{
    if (!folder)
        return;
    folder_remove(folder->path);
    if (folder->lock >= 0)
        close(folder->lock);
    free(folder->path);
    free(folder);
}

bool folder_check_writable(const char *path, struct error *error)
{
    char *copy = mem_format("%s", path), *nearest = copy;
    struct stat status;
    int failure;
    while ((failure = stat(nearest, &status) == 0 ? 0 : errno) == ENOENT &&
           strcmp(nearest, ".") != 0)
        nearest = dirname(nearest);
    if (!failure && !S_ISDIR(status.st_mode))
        failure = ENOTDIR;
    if (!failure && access(nearest, W_OK | X_OK) != 0)
        failure = errno;
    free(copy);
    return !failure ||
           error_set(error, ERROR_IO, "cannot write in %s: %s", path, strerror(failure));
}

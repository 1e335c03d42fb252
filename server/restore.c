#include "server/restore.h"

#include "common/folder.h"
#include "common/memory.h"
#include "common/protocol.h"
#include "common/spool.h"
#include "server/log.h"

#include <archive.h>
#include <archive_entry.h>
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE_BYTES (64 * 1024)

struct restoration {
    struct archive *archive;
    const char *folder;
    char *blobs;
    struct spool *database;
    int damaged;
};

static bool fail_to_read(struct archive *archive, struct error *error)
{
    const char *cause = archive_error_string(archive);
    return error_set(error, ERROR_BAD_INPUT, "%s", cause ? cause : "it is cut off");
}

static bool copy_entry(struct archive *archive, struct spool *spool, struct error *error)
{
    char piece[PIECE_BYTES];
    for (la_ssize_t size; (size = archive_read_data(archive, piece, sizeof piece)) != 0;)
        if (size < 0 ? !fail_to_read(archive, error)
                     : !spool_write(spool, piece, (size_t)size, error))
            return false;
    return spool_close(spool, error);
}

static bool keep_blob(struct restoration *restoration, struct spool *spool, const char *sha256,
                      struct error *error)
{
    if (!spool_verify(spool, sha256, error)) {
        log_line("a file is left out: %s", error->message);
        restoration->damaged++;
        return true;
    }
    char *path = mem_format("%s/%s", restoration->blobs, sha256);
    bool kept = spool_keep(spool, path, error);
    free(path);
    return kept;
}

static bool take_entry(struct restoration *restoration, const char *name, struct error *error)
{
    static const char prefix[] = DATA_BLOBS "/";
    bool is_blob =
        strncmp(name, prefix, strlen(prefix)) == 0 && digest_is_valid(name + strlen(prefix));
    if (!is_blob && (strcmp(name, DATA_DATABASE) != 0 || restoration->database))
        return error_set(error, ERROR_BAD_INPUT, "it holds %s, so it is no backup of a farm", name);
    struct spool *spool = spool_new(restoration->blobs, error);
    bool taken = spool && copy_entry(restoration->archive, spool, error) &&
                 (!is_blob || keep_blob(restoration, spool, name + strlen(prefix), error));
    if (is_blob)
        spool_free(spool);
    else
        restoration->database = spool;
    return taken;
}

static bool unpack(struct restoration *restoration, const char *backup, struct error *error)
{
    struct archive *archive = restoration->archive;
    archive_read_support_format_tar(archive);
    int status = archive_read_open_filename(archive, backup, (size_t)PIECE_BYTES);
    for (struct archive_entry *entry;
         status == ARCHIVE_OK &&
         (status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK;) {
        const char *name = archive_entry_pathname(entry);
        if (!take_entry(restoration, name ? name : "a file with no name", error))
            return false;
    }
    if (status != ARCHIVE_EOF)
        return fail_to_read(archive, error);
    return restoration->database ||
           error_set(error, ERROR_BAD_INPUT, "it is cut off before its database");
}

/* The database comes last: a server refuses a folder that has blobs without one. */
static bool put_in_place(struct restoration *restoration, int lock, struct error *error)
{
    char *path = mem_format("%s/" DATA_DATABASE, restoration->folder);
    bool kept = ((chmod(restoration->database->path, 0600) == 0 && syncfs(lock) == 0) ||
                 error_set(error, ERROR_IO, "cannot write %s: %s", path, strerror(errno))) &&
                spool_keep(restoration->database, path, error);
    fsync(lock);
    free(path);
    return kept;
}

static bool is_empty(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    /* The root of a new volume has a lost+found. */
    struct dirent *entry;
    while ((entry = readdir(listing)) &&
           (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
            strcmp(entry->d_name, "lost+found") == 0))
        continue;
    closedir(listing);
    return !entry;
}

static bool fill_folder(const char *backup, const char *folder, int lock, struct error *error)
{
    struct restoration restoration = {archive_read_new(), folder,
                                      .blobs = mem_format("%s/" DATA_BLOBS, folder)};
    bool restored = folder_make(restoration.blobs, 0700, error) &&
                    unpack(&restoration, backup, error) && put_in_place(&restoration, lock, error);
    spool_free(restoration.database);
    if (!restored)
        folder_remove(restoration.blobs);
    free(restoration.blobs);
    archive_read_free(restoration.archive);
    if (!restored)
        return error_context(error, "cannot restore %s", backup);
    return !restoration.damaged ||
           error_set(error, ERROR_BAD_INPUT,
                     "%s is restored, but without %d of its files, which were damaged", backup,
                     restoration.damaged);
}

bool restore_backup(const char *backup, const char *folder, struct error *error)
{
    if (!folder_make(folder, 0700, error))
        return false;
    int lock = folder_lock(folder);
    bool restored = lock >= 0 && is_empty(folder)
                        ? fill_folder(backup, folder, lock, error)
                        : error_set(error, ERROR_CONFLICT,
                                    "%s is in use: a backup needs a new or empty folder", folder);
    if (lock >= 0)
        close(lock);
    return restored;
}

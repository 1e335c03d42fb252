/* A job's artifacts as one archive, made as the client reads it. Its entries have no time, so equal
 * artifacts give equal bytes. Most are compressed already, so they are stored as they are. */
#include "common/field.h"
#include "server/blobs.h"
#include "server/http/routes.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#define PIECE_BYTES (64 * 1024)

struct zip {
    const struct farm *farm;
    json_t *artifacts;
    size_t next; /* artifact to open */
    int file;    /* of the one before it, or -1 */
    struct archive *archive;
    struct buffer outbox;
    bool finished;
};

static la_ssize_t take_bytes(struct archive *archive, void *context, const void *data, size_t size)
{
    (void)archive;
    struct zip *zip = context;
    buffer_add(&zip->outbox, data, size);
    return (la_ssize_t)size;
}

static bool open_entry(struct zip *zip, const json_t *artifact)
{
    struct error error;
    int64_t size;
    zip->file = blobs_open(zip->farm, field_text(artifact, "sha256"), &size, &error);
    if (zip->file < 0 || size != field_integer(artifact, "size"))
        return false;
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, field_text(artifact, "name"));
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, size);
    int status = archive_write_header(zip->archive, entry);
    archive_entry_free(entry);
    return status >= ARCHIVE_WARN;
}

static bool copy_piece(struct zip *zip)
{
    char piece[PIECE_BYTES];
    ssize_t size = read(zip->file, piece, sizeof piece);
    if (size != 0)
        return size > 0 && archive_write_data(zip->archive, piece, (size_t)size) == size;
    close(zip->file);
    zip->file = -1;
    return true;
}

static bool advance(struct zip *zip)
{
    if (zip->file >= 0)
        return copy_piece(zip);
    if (zip->next < json_array_size(zip->artifacts))
        return open_entry(zip, json_array_get(zip->artifacts, zip->next++));
    zip->finished = true;
    return archive_write_close(zip->archive) == ARCHIVE_OK;
}

static ssize_t read_zip(void *context, uint64_t position, char *buffer, size_t room)
{
    (void)position;
    struct zip *zip = context;
    while (!buffer_size(&zip->outbox)) {
        if (zip->finished)
            return MHD_CONTENT_READER_END_OF_STREAM;
        if (!advance(zip))
            return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    return (ssize_t)buffer_take(&zip->outbox, buffer, room);
}

static void free_zip(void *context)
{
    struct zip *zip = context;
    archive_write_free(zip->archive);
    if (zip->file >= 0)
        close(zip->file);
    json_decref(zip->artifacts);
    buffer_clear(&zip->outbox);
    free(zip);
}

static struct zip *zip_new(const struct farm *farm, json_t *artifacts)
{
    struct zip *zip = mem_alloc(1, sizeof *zip);
    *zip = (struct zip){.farm = farm,
                        .artifacts = json_incref(artifacts),
                        .file = -1,
                        .archive = archive_write_new()};
    archive_write_set_format_zip(zip->archive);
    archive_write_zip_set_compression_store(zip->archive);
    archive_write_set_bytes_per_block(zip->archive, 0);
    archive_write_open(zip->archive, zip, NULL, take_bytes, NULL);
    return zip;
}

static bool answer(struct request *request)
{
    json_t *job = request_view_job(request);
    if (!job)
        return false;
    bool succeeded = field_is(job, "state", "succeeded");
    if (succeeded) {
        struct zip *zip = zip_new(request->farm, json_object_get(job, "artifacts"));
        request_respond(request, MHD_HTTP_OK, "application/zip",
                        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, PIECE_BYTES, read_zip,
                                                          zip, free_zip));
    } else {
        error_format(&request->error, ERROR_CONFLICT, "job %s (%s) has no artifacts",
                     field_text(job, "id"), field_text(job, "state"));
    }
    json_decref(job);
    return succeeded;
}

const struct handler zip_handler = {.answer = answer};

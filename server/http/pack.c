#include "server/http/pack.h"

#include "common/field.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#define PIECE_BYTES (64 * 1024)
/* A zip's checksums need the bytes before a range too. Other requests get a turn after this many
 * pieces of them. */
#define PIECES_PER_TURN 64

struct pack {
    struct MHD_Connection *connection;
    struct pack_source source;
    int file; /* of the current entry, or -1 */
    struct archive *archive;
    int64_t unwanted; /* bytes that are still to be dropped */
    struct buffer outbox;
    bool finished, abandoned;
};

static la_ssize_t take_bytes(struct archive *archive, void *context, const void *data, size_t size)
{
    (void)archive;
    struct pack *pack = context;
    if (pack->abandoned)
        return ARCHIVE_FATAL;
    size_t dropped = pack->unwanted < (int64_t)size ? (size_t)pack->unwanted : size;
    pack->unwanted -= (int64_t)dropped;
    if (dropped < size)
        buffer_add(&pack->outbox, (const char *)data + dropped, size - dropped);
    return (la_ssize_t)size;
}

static struct archive *new_zip(void)
{
    struct archive *archive = archive_write_new();
    archive_write_set_format_zip(archive);
    archive_write_zip_set_compression_store(archive);
    return archive;
}

static void open_archive(struct pack *pack)
{
    archive_write_set_bytes_per_block(pack->archive, 0);
    archive_write_open(pack->archive, pack, NULL, take_bytes, NULL);
}

static bool write_header(struct archive *archive, const char *name, int64_t size)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, size);
    int status = archive_write_header(archive, entry);
    archive_entry_free(entry);
    return status >= ARCHIVE_WARN;
}

static bool copy_piece(struct pack *pack)
{
    char piece[PIECE_BYTES];
    ssize_t size = read(pack->file, piece, sizeof piece);
    if (size != 0)
        return size > 0 && archive_write_data(pack->archive, piece, (size_t)size) == size;
    close(pack->file);
    pack->file = -1;
    return true;
}

static bool advance(struct pack *pack)
{
    if (pack->file >= 0)
        return copy_piece(pack);
    struct pack_entry entry = {.file = -1};
    bool found = pack->source.next(pack->source.context, &entry);
    pack->file = entry.file;
    if (!found || entry.name)
        return found && write_header(pack->archive, entry.name, entry.size);
    pack->finished = true;
    return archive_write_close(pack->archive) == ARCHIVE_OK;
}

static ssize_t read_pack(void *context, uint64_t position, char *buffer, size_t room)
{
    (void)position;
    struct pack *pack = context;
    for (int pieces = 0; !buffer_size(&pack->outbox); pieces++) {
        if (pack->finished)
            return MHD_CONTENT_READER_END_OF_STREAM;
        if (pieces == PIECES_PER_TURN) {
            connection_yield(pack->connection);
            return 0;
        }
        if (!advance(pack))
            return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    return (ssize_t)buffer_take(&pack->outbox, buffer, room);
}

static void free_pack(void *context)
{
    struct pack *pack = context;
    /* Or libarchive would fill up an entry that was cut off, however large it is. */
    pack->abandoned = true;
    archive_write_free(pack->archive);
    if (pack->file >= 0)
        close(pack->file);
    pack->source.free(pack->source.context);
    buffer_clear(&pack->outbox);
    free(pack);
}

static struct MHD_Response *respond(struct pack wanted, uint64_t size)
{
    struct pack *pack = mem_copy(&wanted, 1, sizeof wanted);
    pack->file = -1;
    open_archive(pack);
    return MHD_create_response_from_callback(size, (size_t)PIECE_BYTES, read_pack, pack, free_pack);
}

struct MHD_Response *pack_zip(const struct request *request, struct pack_source source,
                              int64_t first, int64_t count)
{
    return respond(
        (struct pack){request->connection, source, .archive = new_zip(), .unwanted = first},
        (uint64_t)count);
}

struct MHD_Response *pack_tar(const struct request *request, struct pack_source source)
{
    struct archive *archive = archive_write_new();
    archive_write_set_format_pax_restricted(archive);
    return respond((struct pack){request->connection, source, .archive = archive},
                   MHD_SIZE_UNKNOWN);
}

int64_t pack_measure_zip(const json_t *files)
{
    static const char zeros[PIECE_BYTES];
    struct pack pack = {.archive = new_zip(), .unwanted = INT64_MAX};
    archive_write_set_options(pack.archive, "zip:fakecrc32");
    open_archive(&pack);
    size_t i;
    json_t *file;
    json_array_foreach (files, i, file) {
        write_header(pack.archive, field_text(file, "name"), field_integer(file, "size"));
        /* It takes no more than the entry's size. */
        for (int64_t done = 0; done < field_integer(file, "size"); done += (int64_t)sizeof zeros)
            archive_write_data(pack.archive, zeros, sizeof zeros);
    }
    archive_write_free(pack.archive);
    return INT64_MAX - pack.unwanted;
}

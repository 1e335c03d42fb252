#include "client/transfer.h"

#include "common/field.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A piece is under what common proxies allow, and is the most that a crash of the server loses. */
#define PIECE_BYTES (64 << 20)
#define READ_BYTES (256 << 10)
/* What may go with the form, which cannot resume: one file, and all together. */
#define MAX_FORM_FILE_BYTES (4 << 20)
#define MAX_FORM_BYTES PIECE_BYTES

struct transfer {
    struct session *session;
    struct upload *uploads;
    size_t count;
    double outage_since;
};

struct piece {
    int file;
    int64_t offset, end;
    int failure; /* an errno, or -1 if the file ended early */
};

static bool fail_to_read(const char *path, int number, struct error *error)
{
    return error_set(error, ERROR_IO, "cannot read %s: %s", path,
                     number > 0 ? strerror(number) : "it has become shorter");
}

static bool hash(struct session *session, struct upload *upload, struct error *error)
{
    int file = open(upload->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_to_read(upload->path, errno, error);
    struct sha256_ctx context;
    sha256_init(&context);
    uint8_t *bytes = mem_alloc(READ_BYTES, 1);
    ssize_t count = 1;
    for (upload->size = 0;
         session_check_not_stopped(session, error) && (count = read(file, bytes, READ_BYTES)) > 0;
         upload->size += count)
        sha256_update(&context, (size_t)count, bytes);
    if (count < 0)
        fail_to_read(upload->path, errno, error);
    upload->digest = digest_finish(&context);
    free(bytes);
    close(file);
    return count == 0;
}

/* A new object of the offsets to go on from, by hash, of the files that the farm lacks. */
static json_t *ask(struct transfer *transfer, struct error *error)
{
    json_t *files = json_array(), *question = json_pack("{so}", "files", files);
    for (size_t i = 0; i < transfer->count; i++)
        json_array_append_new(files, json_pack("{ss sI}", "sha256", transfer->uploads[i].digest.hex,
                                               "size", (json_int_t)transfer->uploads[i].size));
    json_t *answer = session_send_json(transfer->session, "POST", "/uploads", question, error);
    json_t *offsets = answer ? json_object() : NULL, *file;
    size_t i;
    json_array_foreach (json_object_get(answer, "missing"), i, file)
        json_object_set(offsets, field_text(file, "sha256"), json_object_get(file, "offset"));
    json_decref(answer);
    return offsets;
}

static size_t read_piece(char *buffer, size_t one, size_t room, void *context)
{
    (void)one;
    struct piece *piece = context;
    size_t left = (size_t)(piece->end - piece->offset);
    ssize_t count = pread(piece->file, buffer, left < room ? left : room, piece->offset);
    if (count < 0 || (count == 0 && left)) {
        piece->failure = count < 0 ? errno : -1;
        return CURL_READFUNC_ABORT;
    }
    piece->offset += count;
    return (size_t)count;
}

/* Returns how much of the file the farm has then, or -1. */
static int64_t send_piece(struct session *session, const struct upload *upload, int file,
                          int64_t offset, struct error *error)
{
    int64_t size = upload->size - offset < PIECE_BYTES ? upload->size - offset : PIECE_BYTES;
    struct piece piece = {file, offset, .end = offset + size};
    struct call *call = call_new(&session->address, "PUT", "/uploads/%s?size=%lld&offset=%lld",
                                 upload->digest.hex, (long long)upload->size, (long long)offset);
    curl_easy_setopt(call->easy, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(call->easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)READ_BYTES);
    curl_easy_setopt(call->easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)size);
    curl_easy_setopt(call->easy, CURLOPT_READFUNCTION, read_piece);
    curl_easy_setopt(call->easy, CURLOPT_READDATA, &piece);
    json_t *answer = session_run(session, call, error);
    int64_t there = field_integer(answer, "offset");
    bool sent = answer && (there >= piece.end || error_set(error, ERROR_UNAVAILABLE,
                                                           "the farm did not keep what was sent"));
    json_decref(answer);
    if (piece.failure)
        fail_to_read(upload->path, piece.failure, error);
    else if (!sent && !session->interrupted)
        error_format_context(error,
                             error->code == ERROR_BAD_INPUT ? "%s changed while it was sent" : "%s",
                             upload->path);
    return sent ? there : -1;
}

static bool send_file(struct transfer *transfer, const struct upload *upload, int64_t offset,
                      struct error *error)
{
    int file = open(upload->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_to_read(upload->path, errno, error);
    if (upload->size > MAX_FORM_FILE_BYTES)
        fprintf(stderr, "Sending %s%s: %.0f MB\n", offset ? "the rest of " : "", upload->path,
                (double)(upload->size - offset) / 1e6);
    do {
        offset = send_piece(transfer->session, upload, file, offset, error);
        if (offset >= 0)
            transfer->outage_since = 0;
    } while (offset >= 0 && offset < upload->size);
    close(file);
    return offset >= 0;
}

static bool try_transfer(struct transfer *transfer, struct error *error)
{
    json_t *offsets = ask(transfer, error);
    bool sent = offsets;
    int64_t form_bytes = 0;
    for (size_t i = 0; sent && i < transfer->count; i++) {
        struct upload *upload = &transfer->uploads[i];
        const json_t *offset = json_object_get(offsets, upload->digest.hex);
        upload->stored = !offset || upload->size > MAX_FORM_FILE_BYTES ||
                         form_bytes + upload->size > MAX_FORM_BYTES;
        if (!upload->stored)
            form_bytes += upload->size;
        else if (offset)
            sent = send_file(transfer, upload, json_integer_value(offset), error);
        /* A later file with the same bytes is only named. */
        json_object_del(offsets, upload->digest.hex);
    }
    json_decref(offsets);
    return sent;
}

bool transfer_hash(struct session *session, struct upload *uploads, size_t count,
                   struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!*uploads[i].digest.hex && !hash(session, &uploads[i], error))
            return false;
    return true;
}

bool transfer_ahead(struct session *session, struct upload *uploads, size_t count,
                    struct error *error)
{
    if (!transfer_hash(session, uploads, count, error))
        return false;
    struct transfer transfer = {session, uploads, .count = count};
    while (!try_transfer(&transfer, error))
        if (!session_wait_to_retry(session, &transfer.outage_since, error))
            return false;
    return true;
}

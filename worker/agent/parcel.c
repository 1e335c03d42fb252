#include "worker/agent/parcel.h"

#include "common/field.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define PIECE_BYTES (256L * 1024)

struct parcel {
    struct buffer line;
    ARRAY(char *) sent, handed; /* paths */
    size_t next;                /* of `sent`, to open */
    int file;                   /* the one before it, or -1 */
    int failure;                /* errno */
};

static size_t read_body(char *destination, size_t one, size_t room, void *context)
{
    (void)one;
    struct parcel *parcel = context;
    if (buffer_size(&parcel->line))
        return buffer_take(&parcel->line, destination, room);
    while (parcel->file >= 0 || parcel->next < parcel->sent.count) {
        if (parcel->file < 0)
            parcel->file = open(parcel->sent.items[parcel->next++], O_RDONLY | O_CLOEXEC);
        ssize_t size = parcel->file < 0 ? -1 : read(parcel->file, destination, room);
        if (size < 0) {
            parcel->failure = errno;
            return CURL_READFUNC_ABORT;
        }
        if (size > 0)
            return (size_t)size;
        close(parcel->file);
        parcel->file = -1;
    }
    return 0;
}

struct parcel *parcel_new(struct call *call, json_t *result, const char *lease,
                          const struct depot *depot)
{
    struct parcel *parcel = mem_alloc(1, sizeof *parcel);
    parcel->file = -1;
    curl_off_t size = 0;
    size_t i;
    json_t *output;
    json_array_foreach (json_object_get(result, "outputs"), i, output) {
        const char *sha256 = field_text(output, "sha256");
        char *handed = depot_hand_over(depot, sha256, lease, i);
        json_object_set_new(output, "handed_over", json_boolean(handed));
        if (handed) {
            ARRAY_PUSH(parcel->handed, handed);
        } else {
            ARRAY_PUSH(parcel->sent, depot_path(depot, sha256));
            size += field_integer(output, "size");
        }
    }
    char *text = json_dumps(result, JSON_COMPACT);
    buffer_add(&parcel->line, text, strlen(text));
    buffer_add(&parcel->line, "\n", 1);
    free(text);

    curl_easy_setopt(call->easy, CURLOPT_POST, 1L);
    curl_easy_setopt(call->easy, CURLOPT_POSTFIELDSIZE_LARGE,
                     size + (curl_off_t)buffer_size(&parcel->line));
    curl_easy_setopt(call->easy, CURLOPT_READFUNCTION, read_body);
    curl_easy_setopt(call->easy, CURLOPT_READDATA, parcel);
    if (size)
        curl_easy_setopt(call->easy, CURLOPT_UPLOAD_BUFFERSIZE, PIECE_BYTES);
    call_add_header(call, "Content-Type: application/octet-stream");
    return parcel;
}

void parcel_free(struct parcel *parcel)
{
    if (!parcel)
        return;
    if (parcel->file >= 0)
        close(parcel->file);
    for (size_t i = 0; i < parcel->sent.count; i++)
        free(parcel->sent.items[i]);
    for (size_t i = 0; i < parcel->handed.count; i++) {
        unlink(parcel->handed.items[i]);
        free(parcel->handed.items[i]);
    }
    free(parcel->sent.items);
    free(parcel->handed.items);
    buffer_clear(&parcel->line);
    free(parcel);
}

bool parcel_check(const struct parcel *parcel, struct error *error)
{
    return !parcel->failure ||
           error_set(error, ERROR_IO, "cannot read an output: %s", strerror(parcel->failure));
}

#include "server/vetting.h"

#include "common/clock.h"
#include "common/field.h"
#include "server/blobs.h"

#include <sys/stat.h>
#include <unistd.h>

#define PIECE_BYTES (64 * 1024)
#define PIECES_PER_STEP 64
/* A file that is not written to passes unread for so long, so that its ranges cost only their own
 * bytes, and many clients cost one reading. */
#define TRUST_SECONDS 60

struct vetting {
    struct farm *farm;
    json_t *files;
    size_t index;
    int file; /* the one at that index, or -1 */
    char *version;
    struct sha256_ctx context;
};

struct vetting *vetting_new(struct farm *farm, json_t *files)
{
    struct vetting *vetting = mem_alloc(1, sizeof *vetting);
    *vetting = (struct vetting){.farm = farm, .files = json_incref(files), .file = -1};
    return vetting;
}

static void close_file(struct vetting *vetting)
{
    if (vetting->file >= 0)
        close(vetting->file);
    free(vetting->version);
    vetting->file = -1;
    vetting->version = NULL;
}

void vetting_free(struct vetting *vetting)
{
    close_file(vetting);
    json_decref(vetting->files);
    free(vetting);
}

const json_t *vetting_culprit(const struct vetting *vetting)
{
    return json_array_get(vetting->files, vetting->index);
}

/* Whether this version of a file has lately passed, which it has if `passes` is set. */
static bool is_trusted(struct farm *farm, const char *version, bool passes)
{
    pthread_mutex_lock(&farm->lock);
    if (clock_steady() > farm->vetted_since + TRUST_SECONDS) {
        json_object_clear(farm->vetted);
        farm->vetted_since = clock_steady();
    }
    if (passes)
        json_object_set_new(farm->vetted, version, json_true());
    bool trusted = json_object_get(farm->vetted, version);
    pthread_mutex_unlock(&farm->lock);
    return trusted;
}

static bool open_file(struct vetting *vetting, const char *sha256)
{
    struct error unused;
    struct stat status;
    int64_t size;
    vetting->file = blobs_open(vetting->farm, sha256, &size, &unused);
    if (vetting->file < 0 || fstat(vetting->file, &status) != 0)
        return false;
    vetting->version =
        mem_format("%s %llu %lld %lld.%ld", sha256, (unsigned long long)status.st_ino,
                   (long long)size, (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    sha256_init(&vetting->context);
    return true;
}

static enum verdict read_piece(struct vetting *vetting, const char *sha256)
{
    if (vetting->file < 0) {
        if (!open_file(vetting, sha256))
            return VERDICT_UNSOUND;
        if (is_trusted(vetting->farm, vetting->version, false))
            return VERDICT_SOUND;
    }
    uint8_t piece[PIECE_BYTES];
    ssize_t size = read(vetting->file, piece, sizeof piece);
    if (size > 0) {
        sha256_update(&vetting->context, (size_t)size, piece);
        return VERDICT_PENDING;
    }
    if (size < 0 || strcmp(digest_finish(&vetting->context).hex, sha256) != 0)
        return VERDICT_UNSOUND;
    is_trusted(vetting->farm, vetting->version, true);
    return VERDICT_SOUND;
}

enum verdict vetting_step(struct vetting *vetting)
{
    /* Its files are moments old, and its one client checks them. */
    if (vetting->farm->data->temporary)
        return VERDICT_SOUND;
    for (int pieces = 0; pieces < PIECES_PER_STEP; pieces++) {
        const json_t *file = json_array_get(vetting->files, vetting->index);
        if (!file)
            return VERDICT_SOUND;
        enum verdict verdict = read_piece(vetting, field_text(file, "sha256"));
        if (verdict == VERDICT_UNSOUND)
            return verdict;
        if (verdict == VERDICT_SOUND) {
            close_file(vetting);
            vetting->index++;
        }
    }
    return VERDICT_PENDING;
}

#include "worker/bakes/probes/squeeze.h"

#include "common/memory.h"

#include <string.h>
#include <zlib.h>

enum {
    AIM_BYTES = 48000,
    ZIP_WINDOW = 32000,
    LONGEST_RUN = 64, /* probes: about what one match of a zip holds */
    SOURCES = 12
};

struct squeezing {
    const struct probe *exact;
    struct probe *probes;
    size_t count;
    size_t distances[SOURCES]; /* to earlier probes that are likely to be alike */
    uint8_t slack[256];        /* by byte */
};

static bool can_stand_for(const struct squeezing *work, const struct probe *other,
                          const struct probe *exact)
{
    if (other->count != exact->count)
        return false;
    for (int i = 0; i < 3; i++)
        if (abs(other->indirect[i] - exact->indirect[i]) > work->slack[exact->indirect[i]])
            return false;
    for (size_t i = 0; i < exact->count; i++)
        if (other->sightings[i].visibility != exact->sightings[i].visibility)
            return false;
    return true;
}

/* A run may be longer than its distance, and then repeats itself. */
static size_t run_length(const struct squeezing *work, size_t at, size_t distance)
{
    size_t length = 0;
    for (size_t from = 0;
         length < LONGEST_RUN && at + length < work->count &&
         can_stand_for(work, &work->probes[at - distance + from], &work->exact[at + length]);
         length++)
        from = from + 1 == distance ? 0 : from + 1;
    return length;
}

static void copy_runs(const struct squeezing *work)
{
    for (size_t at = 0; at < work->count;) {
        size_t longest = 0, distance = 0;
        for (int i = 0; i < SOURCES && longest < LONGEST_RUN; i++) {
            size_t length = work->distances[i] && work->distances[i] <= at
                                ? run_length(work, at, work->distances[i])
                                : 0;
            if (length > longest) {
                longest = length;
                distance = work->distances[i];
            }
        }
        for (size_t i = at; i < at + longest; i++)
            memcpy(work->probes[i].indirect, work->probes[i - distance].indirect, 3);
        at += longest ? longest : 1;
    }
}

static struct buffer write_within(const struct probe_file *file, float tolerance)
{
    size_t count = probe_file_count(file), row = (size_t)file->counts[0],
           plane = row * (size_t)file->counts[1];
    if (4 * plane > ZIP_WINDOW)
        plane = 0;
    struct squeezing work = {.exact = file->probes,
                             .probes = mem_copy(file->probes, count, sizeof(struct probe)),
                             .count = count,
                             .distances = {1, row, plane, row - 1, row + 1, 2 * row, plane + 1,
                                           plane ? plane - 1 : 0, plane + row,
                                           plane ? plane - row : 0, 2 * plane, 2}};
    for (int byte = 0; byte < 256; byte++)
        work.slack[byte] = (uint8_t)minf(tolerance, (float)byte / 4);
    if (tolerance >= 1)
        copy_runs(&work);
    struct probe_file squeezed = *file;
    squeezed.probes = work.probes;
    struct buffer bytes = probe_file_write(&squeezed);
    free(work.probes);
    return bytes;
}

static bool zips_within_aim(struct buffer file)
{
    uint8_t *zipped = mem_resize(NULL, AIM_BYTES, 1);
    uLongf size = AIM_BYTES;
    bool fits = compress(zipped, &size, file.data, file.size) == Z_OK;
    free(zipped);
    return fits;
}

struct buffer squeeze_probes(const struct probe_file *file, float *tolerance, int most)
{
    if (!isnan(*tolerance))
        return write_within(file, *tolerance);
    for (int tried = 0;; tried += 2) {
        *tolerance = (float)mini(tried, most);
        struct buffer bytes = write_within(file, *tolerance);
        if (tried >= most || zips_within_aim(bytes))
            return bytes;
        free(bytes.data);
    }
}

/* Zip and tar files, unpacked in memory. */
#pragma once

#include "common/memory.h"
#include "worker/input/files.h"

/* For all the archives of a job together. */
#define ARCHIVE_MAX_BYTES ((uint64_t)2 << 30)
#define ARCHIVE_MAX_ENTRIES 100000
/* A compressed tar has to be inflated to be measured, so one that swells as no scene does is
 * refused sooner: past this many bytes plus this many times its own size. */
#define ARCHIVE_FREE_BYTES ((uint64_t)256 << 20)
#define ARCHIVE_MAX_RATIO 200

struct member {
    char *name;
    struct buffer content;
};

/* {0} is empty. */
struct unpacked {
    ARRAY(struct member) members;
    uint64_t packed_bytes, bytes, entries; /* counted against the limits */
};

/* Whether the file is an archive, by its extension. */
bool archive_handles(const struct file *file);

/* Appends the archive's regular files, less macOS's resource forks. An archive past a limit is
 * refused before any of it is stored. */
bool archive_unpack(const struct file *file, struct unpacked *unpacked, struct error *error);

void unpacked_free(struct unpacked *unpacked);

/* The files through which blobs pass between the agent and the baker. The working folder must be
 * the job's: inputs lie in it, and outputs in a folder just below it. */
#pragma once

#include "common/error.h"
#include "common/memory.h"
#include "worker/base/bytes.h"

struct mapping {
    char *kept_path; /* NULL if it lasts for one task */
    struct bytes bytes;
};

/* {0} holds nothing. */
struct blob_files {
    ARRAY(struct mapping) mappings;
};

/* A kept file is mapped once, and stays so between tasks. */
bool blob_files_map(struct blob_files *files, const char *path, bool keep, struct bytes *bytes,
                    struct error *error);
void blob_files_release(struct blob_files *files, bool kept_too);

/* Writes a new file in `folder`, and returns its path for the caller to free. */
char *blob_files_write(const char *folder, struct bytes bytes, struct error *error);

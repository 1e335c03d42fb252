/* The data folder: the database, the blobs and the first token. */
#pragma once

#include "common/digest.h"
#include "common/folder.h"

struct data {
    char *path; /* absolute */
    char *blobs;
    char *scratch;                 /* for files on their way in or out; emptied at each start */
    char *uploads;                 /* those that are not whole yet, which outlast a restart */
    char *database;                /* NULL if temporary */
    struct temp_folder *temporary; /* if set, nothing is synced and nothing outlasts the server */
    int lock;
    char admin_token[256];
};

/* Fails, having changed nothing, if another server has the folder or a newer one wrote it. A NULL
 * path makes a temporary folder. */
struct data *data_open(const char *path, struct error *error);
void data_close(struct data *data);

/* Flushes a file or a folder to the disk, unless the data is temporary. */
bool data_sync(const struct data *data, const char *path, struct error *error);

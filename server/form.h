/* A job as it is submitted: the parts of a form, in any order. Files go straight to the disk. */
#pragma once

#include "common/buffer.h"
#include "server/blobs.h"

/* {0}, with `farm` set, is empty. */
struct form {
    const struct farm *farm;

    /* Valid after form_finish */
    char *name;
    json_t *settings; /* resolved */
    json_t *uploads;  /* {name, sha256, size} for each of `files` */
    struct arrivals files;

    json_t *hashes;       /* of the uploads so far, by name */
    json_t *given, *keys; /* from `settings`, and from dotted keys, which override it */
    char *scene_name;
    size_t field_count;
    int64_t total_bytes;

    /* The part that is arriving */
    char *key, *file_name;
    struct spool *spool;
    struct buffer text;
};

/* Ends the last part, and starts another. `file_name` is NULL for a plain field. */
bool form_start_part(struct form *form, const char *key, const char *file_name,
                     struct error *error);
bool form_add_bytes(struct form *form, const char *data, size_t size, struct error *error);
bool form_finish(struct form *form, struct error *error);
void form_clear(struct form *form);

/* Fails if a form of this many bytes is over the limit. */
bool form_check_size(int64_t size, struct error *error);

/* A job as it is submitted: the parts of a form, in any order. Files go straight to the disk. */
#pragma once

#include "common/buffer.h"
#include "server/blobs.h"

struct form {
    const struct farm *farm;
    int64_t max_bytes;

    char *name, *from_job; /* NULL unless given */
    int priority;
    json_t *labels;
    json_t *given;         /* from `settings`; NULL if there was no such part */
    json_t *keys;          /* from dotted keys, which override it */
    json_t *hashes;        /* of the files, sent or stored, by ROLE/NAME and in their order */
    struct arrivals files; /* those that were sent */
    bool has_scene;
    size_t field_count;
    int64_t total_bytes;

    /* The part that is arriving */
    char *key, *file_name;
    struct spool *spool;
    struct buffer text;
};

void form_start(struct form *form, const struct farm *farm, int64_t max_bytes);
/* Ends the last part, and starts another. `file_name` is NULL for a plain field. */
bool form_start_part(struct form *form, const char *key, const char *file_name,
                     struct error *error);
bool form_add_bytes(struct form *form, const char *data, size_t size, struct error *error);
/* Ends the last part. */
bool form_end_part(struct form *form, struct error *error);
void form_clear(struct form *form);

/* Fails if files of this many bytes are over the limit. */
bool form_check_size(int64_t size, int64_t max_bytes, struct error *error);

/* Khronos's glTF validator, run once over a batch of outputs. */
#pragma once

#include "worker/base/bytes.h"

struct batch {
    char *folder;
    int count;
};

/* Makes the whole program report a skip unless the dashboard's tools are installed. */
void validator_require(void);

struct batch batch_start(void);

/* `input` is the path of a glTF file whose own errors are excused, or NULL. */
void batch_add(struct batch *batch, struct buffer glb, const char *input);

/* Asserts that the validator finds no new error. */
void batch_finish(struct batch *batch);

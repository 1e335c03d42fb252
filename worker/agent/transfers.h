/* Calls to the farm, run by libcurl on a libuv loop. Connections are kept between them. */
#pragma once

#include "common/call.h"

#include <uv.h>

struct transfers;
struct transfer;

/* `answer` is borrowed. It is NULL if the call failed with `error`. The transfer has been freed. */
typedef void transfer_done(void *context, const json_t *answer, const struct error *error);

struct transfers *transfers_new(uv_loop_t *loop);
/* Every transfer must have ended or been aborted. The loop then has to run once more. */
void transfers_free(struct transfers *transfers);

/* Takes the call. `done` never runs before this returns. */
struct transfer *transfer_start(struct transfers *transfers, struct call *call, transfer_done *done,
                                void *context);
/* Frees the transfer without calling `done`. Accepts NULL. */
void transfer_abort(struct transfer *transfer);

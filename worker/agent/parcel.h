/* A chunk's result as the body of one request: a line of JSON, then the bytes of each output that
 * could not be handed over on the disk. */
#pragma once

#include "common/call.h"
#include "worker/agent/depot.h"

struct parcel;

/* Marks the outputs of `result` that it hands over. `call` must end before parcel_free. */
struct parcel *parcel_new(struct call *call, json_t *result, const char *lease,
                          const struct depot *depot);
void parcel_free(struct parcel *parcel);

/* Fails if an output could not be read, which has also ended the call. */
bool parcel_check(const struct parcel *parcel, struct error *error);

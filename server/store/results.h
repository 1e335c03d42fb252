/* What a chunk's result does to its job. */
#pragma once

#include "server/store/leases.h"

/* Ends the lease with `result`, which has passed result_check. A plan or an artifact that does not
 * fit the job fails the job. False if it was one more chunk of a stage that goes on. */
bool store_add_result(struct db *db, const struct lease *lease, const json_t *result);

/* Gives the job the warnings and missing files of a chunk's result. */
void store_add_report(struct db *db, const struct chunk *chunk, const json_t *result);

/* Sending a job's files ahead of it: only those that the farm lacks, and in pieces that resume. */
#pragma once

#include "client/session.h"

struct upload {
    const char *role;
    char *name, *path;
    struct digest digest; /* empty until it has been hashed */
    int64_t size;
    bool stored; /* the farm has it, so the form need only name it */
};

/* Those that have no digest yet. */
bool transfer_hash(struct session *session, struct upload *uploads, size_t count,
                   struct error *error);

/* Sets each one's `stored`. Small files that the farm lacks are left for the form, which is
 * quicker. It outlasts a cut connection or a restart. */
bool transfer_ahead(struct session *session, struct upload *uploads, size_t count,
                    struct error *error);

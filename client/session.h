/* The client's link to a farm. Calls block, share a connection, and end at Ctrl-C. */
#pragma once

#include "common/call.h"

#include <sys/types.h>

struct session {
    struct farm_address address;
    CURLM *multi;
    int stop;         /* readable when a signal asks the command to end */
    bool interrupted; /* a call has failed for that reason */

    /* For a private farm */
    pid_t server;
    char *announcement; /* holds the address's texts */
};

/* Joins the farm at `url`, or at the environment's. If neither is set and `allow_private` is, it
 * starts a farm that ends with the session. */
struct session *session_new(const char *url, bool allow_private, struct error *error);
void session_free(struct session *session);

/* Takes the call, and returns what call_finish does. */
json_t *session_run(struct session *session, struct call *call, struct error *error);

/* Adds to a URL's query, unless `value` is NULL. */
void session_add_parameter(struct buffer *query, const char *key, const char *value);

/* A call of /COLLECTION/ID, followed by `rest` and the query, which it empties. `id` and `query`
 * may be NULL. */
struct call *session_new_call(struct session *session, const char *method, const char *collection,
                              const char *id, const char *rest, struct buffer *query);

/* Takes `body`. */
json_t *session_send_json(struct session *session, const char *method, const char *path,
                          json_t *body, struct error *error);

/* Frees an answer, and returns whether there was one. */
bool session_drop(json_t *answer);

/* Fails after Ctrl-C. It takes the signal, so that a call to cancel the job can still be made. */
bool session_check_not_stopped(struct session *session, struct error *error);

/* Calls /jobs/ID followed by `rest`, with no body. */
json_t *session_call_job(struct session *session, const char *method, const char *id,
                         const char *rest, struct error *error);

/* Call it after a failure, with `*since` 0 the first time. If the farm may just be restarting, it
 * waits a little and returns true, for up to a minute. */
bool session_wait_to_retry(struct session *session, double *since, struct error *error);

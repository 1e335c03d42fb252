/* The client's link to a farm. Calls block, share a connection, and end at Ctrl-C. */
#pragma once

#include "common/call.h"

#include <sys/types.h>

struct session {
    struct farm_address address;
    CURLM *multi;
    int stop;         /* readable when a signal asks the command to end */
    double deadline;  /* by clock_steady */
    bool interrupted; /* a signal has come, or the time has run out */
    bool timed_out;   /* it was the time */
    bool answered;    /* the farm has, at least once */
    bool is_private;

    /* For a private farm */
    pid_t server;
    char *announcement; /* holds the address's texts */
};

/* For the farm at `url`, or at the environment's. If neither is set and `allow_private` is, it is
 * for a farm that ends with the session. A timeout of 0 is none. */
struct session *session_new(const char *url, bool allow_private, double timeout_seconds);
void session_free(struct session *session);

/* Must come before any call, and may come again. It starts the farm if that is private. */
bool session_join(struct session *session, struct error *error);

/* Takes the call, and returns what call_finish does. */
json_t *session_run(struct session *session, struct call *call, struct error *error);

/* The same for a call that is safe to repeat and has no sink. It outlasts cut connections. */
json_t *session_insist(struct session *session, struct call *call, struct error *error);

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

/* Fails once when a signal has come or the time is up. Calls to cancel jobs can still be made then,
 * until a second signal or some seconds without an answer. */
bool session_check_not_stopped(struct session *session, struct error *error);

/* Fails if it has been interrupted, which may have been during a call that did not matter. */
bool session_check_going(const struct session *session, struct error *error);

/* Insists on a GET of /jobs/ID followed by `rest`. */
json_t *session_get_job(struct session *session, const char *id, const char *rest,
                        struct error *error);

/* Calls /jobs/ID followed by `rest`, with no body. */
json_t *session_call_job(struct session *session, const char *method, const char *id,
                         const char *rest, struct error *error);

/* Call it after a failure, with `*since` 0 the first time. If the farm may just be restarting, it
 * waits a little and returns true, for up to a minute; or for two seconds if it has never answered.
 */
bool session_wait_to_retry(struct session *session, double *since, struct error *error);

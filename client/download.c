#include "client/download.h"

#include "common/folder.h"
#include "common/protocol.h"

bool job_check_succeeded(const json_t *job, struct error *error)
{
    const json_t *cause = json_object_get(job, "error");
    if (field_is(job, "state", "succeeded"))
        return true;
    if (json_is_object(cause))
        return error_set(error, error_from_name(field_text(cause, "code")), "%s",
                         field_text(cause, "message"));
    return error_set(error, ERROR_CONFLICT, "job %s %s %s", field_text(job, "id"),
                     job_has_ended(job) ? "was" : "is still", field_text(job, "state"));
}

/* Goes on from what the spool has. */
static bool try_download(struct session *session, const char *id, const json_t *artifact,
                         struct spool *spool, struct error *error)
{
    if (spool->size == field_integer(artifact, "size"))
        return true;
    char *name = curl_easy_escape(NULL, field_text(artifact, "name"), 0);
    struct call *call = call_new(&session->address, "GET", "/jobs/%s/artifacts/%s", id, name);
    curl_free(name);
    call_receive_into(call, spool);
    return session_drop(session_run(session, call, error));
}

static bool download(struct session *session, const char *id, const json_t *artifact,
                     const char *folder, struct spool **spool, struct error *error)
{
    const char *name = field_text(artifact, "name");
    if (!artifact_name_is_valid(name))
        return error_set(error, ERROR_BAD_INPUT, "\"%s\" cannot name an artifact", name);
    *spool = spool_new(folder, error);
    if (!*spool)
        return false;
    double outage_since = 0;
    for (int64_t had = 0; !try_download(session, id, artifact, *spool, error);
         had = (*spool)->size) {
        if ((*spool)->size > had)
            outage_since = 0;
        if (!session_wait_to_retry(session, &outage_since, error))
            return error_context(error, "%s", name);
    }
    return (spool_close(*spool, error) &&
            spool_verify(*spool, field_text(artifact, "sha256"), error)) ||
           error_context(error, "%s", name);
}

static bool put_in_place(struct spool *spool, const char *folder, const char *name,
                         struct error *error)
{
    char *path = mem_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
    bool kept = spool_keep(spool, path, error);
    if (kept)
        puts(path);
    free(path);
    return kept;
}

bool download_artifacts(struct session *session, const json_t *job, const char *folder,
                        struct error *error)
{
    const json_t *artifacts = json_object_get(job, "artifacts");
    size_t count = json_array_size(artifacts);
    struct spool **spools = mem_alloc(count, sizeof *spools);
    bool done = job_check_succeeded(job, error) && folder_make(folder, 0777, error);
    for (size_t i = 0; done && i < count; i++)
        done = download(session, field_text(job, "id"), json_array_get(artifacts, i), folder,
                        &spools[i], error);
    for (size_t i = 0; done && i < count; i++)
        done = put_in_place(spools[i], folder, field_text(json_array_get(artifacts, i), "name"),
                            error);
    for (size_t i = 0; i < count; i++)
        spool_free(spools[i]);
    free(spools);
    return done;
}

#include "client/download.h"

#include "common/file.h"
#include "common/folder.h"
#include "common/protocol.h"

#include <sys/stat.h>

/* For an artifact that arrives whole, but damaged. */
#define MAX_ATTEMPTS 3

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

static bool receive(struct session *session, const char *id, const json_t *artifact,
                    struct spool *spool, struct error *error)
{
    double outage_since = 0;
    for (int64_t had = 0; !try_download(session, id, artifact, spool, error); had = spool->size) {
        if (spool->size > had)
            outage_since = 0;
        if (!session_wait_to_retry(session, &outage_since, error))
            return false;
    }
    return spool_close(spool, error);
}

static bool download(struct session *session, const char *id, const json_t *artifact,
                     const char *folder, struct spool **spool, struct error *error)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        spool_free(*spool);
        *spool = spool_new(folder, error);
        if (!*spool || !receive(session, id, artifact, *spool, error))
            break;
        if (spool_verify(*spool, field_text(artifact, "sha256"), error))
            return true;
    }
    return error_context(error, "%s", field_text(artifact, "name"));
}

/* What would make a rename fail after others had been done. */
static bool check_place(const json_t *artifact, const char *path, struct error *error)
{
    const char *name = field_text(artifact, "name");
    if (!artifact_name_is_valid(name))
        return error_set(error, ERROR_BAD_INPUT, "\"%s\" cannot name an artifact", name);
    struct stat status;
    return lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) ||
           error_set(error, ERROR_CONFLICT, "a result would replace the folder %s", path);
}

json_t *download_paths(const json_t *job, const char *folder)
{
    json_t *paths = json_array(), *artifact;
    size_t i;
    json_array_foreach (json_object_get(job, "artifacts"), i, artifact) {
        char *path = file_under(folder, field_text(artifact, "name"));
        json_array_append_new(paths, json_string_nocheck(path));
        free(path);
    }
    return paths;
}

bool download_artifacts(struct session *session, const json_t *job, const char *folder,
                        struct error *error)
{
    const json_t *artifacts = json_object_get(job, "artifacts");
    json_t *paths = download_paths(job, folder);
    size_t count = json_array_size(artifacts);
    struct spool **spools = mem_alloc(count, sizeof *spools);
    bool done = job_check_succeeded(job, error) && folder_make(folder, 0777, error);
    for (size_t i = 0; done && i < count; i++) {
        const json_t *artifact = json_array_get(artifacts, i);
        done = check_place(artifact, json_string_value(json_array_get(paths, i)), error) &&
               download(session, field_text(job, "id"), artifact, folder, &spools[i], error);
    }
    for (size_t i = 0; done && i < count; i++)
        done = spool_keep(spools[i], json_string_value(json_array_get(paths, i)), error);
    for (size_t i = 0; i < count; i++)
        spool_free(spools[i]);
    free(spools);
    json_decref(paths);
    return done;
}

bool download_is_at(const json_t *artifact, const char *path)
{
    struct digest digest;
    int64_t size;
    struct error unreadable;
    return digest_of_file(path, &digest, &size, &unreadable) &&
           field_is(artifact, "sha256", digest.hex);
}

bool download_check_spared(const json_t *job, const char *folder, const json_t *inputs,
                           struct error *error)
{
    const json_t *artifacts = json_object_get(job, "artifacts");
    bool spared = true;
    for (size_t i = 0; spared && i < json_array_size(artifacts); i++) {
        const json_t *artifact = json_array_get(artifacts, i);
        char *path = file_under(folder, field_text(artifact, "name"));
        struct file_identity identity = file_identity(path);
        spared =
            !*identity.text || !json_object_get(inputs, identity.text) ||
            download_is_at(artifact, path) ||
            error_set(error, ERROR_CONFLICT,
                      "a result would replace %s, which is an input: choose another folder", path);
        free(path);
    }
    return spared;
}

#include "server/draft.h"

#include "common/field.h"
#include "common/settings.h"
#include "server/intake.h"
#include "server/store/jobs.h"
#include "server/store/projects.h"
#include "server/store/uploads.h"
#include "server/store/views.h"

bool draft_check_room(struct db *db, int64_t project, int64_t bytes, struct error *error)
{
    return store_check_queue(db, project, 1, error) &&
           store_check_storage(db, project, bytes, error);
}

/* Equal for forms that ask for the same job, whether their files were sent or named. */
static struct digest fingerprint(const struct form *form)
{
    json_t *whole = json_pack("[s? s? O? O? O O i]", form->name, form->from_job, form->given,
                              form->keys, form->labels, form->hashes, form->priority);
    char *text = json_dumps(whole, JSON_COMPACT | JSON_SORT_KEYS);
    struct digest digest = digest_of_text(text);
    free(text);
    json_decref(whole);
    return digest;
}

/* The first name among the keys of `hashes` that has this role, or NULL. */
static const char *find_role(json_t *hashes, const char *role)
{
    size_t length = strlen(role);
    const char *name;
    json_t *hash;
    json_object_foreach (hashes, name, hash)
        if (strncmp(name, role, length) == 0 && name[length] == '/')
            return name + length + 1;
    return NULL;
}

/* The earlier job's files keep their order, and the form's replace them or follow. */
static void inherit_files(struct form *form, const json_t *files)
{
    json_t *hashes = json_object(), *file;
    size_t i;
    json_array_foreach (files, i, file) {
        const char *role = field_text(file, "role");
        if (!field_is(file, "role", "file") && find_role(form->hashes, role))
            continue;
        char *name = mem_format("%s/%s", role, field_text(file, "name"));
        char *as_file = mem_format("file/%s", field_text(file, "name"));
        if (!field_is(file, "role", "sky") || !json_object_get(form->hashes, as_file))
            json_object_set(hashes, name, json_object_get(file, "sha256"));
        free(as_file);
        free(name);
    }
    json_object_update(hashes, form->hashes);
    json_decref(form->hashes);
    form->hashes = hashes;
}

static bool inherit(struct db *db, int64_t project, struct form *form, struct error *error)
{
    int64_t earlier = store_find_job(db, project, form->from_job, error);
    if (!earlier)
        return error_context(error, "from_job");
    json_t *view = store_view_job(db, earlier), *settings = store_view_settings(db, earlier);
    json_t *files = store_view_files(db, earlier);
    if (!form->name && !find_role(form->hashes, "scene"))
        form->name = mem_format("%s", field_text(view, "name"));
    if (!form->given)
        form->given = json_incref(json_object_get(settings, "given"));
    inherit_files(form, files);
    json_decref(files);
    json_decref(settings);
    json_decref(view);
    return true;
}

/* The sizes of the files that came with the form, by hash. `*new_bytes` counts those of them that
 * the project did not have. */
static json_t *measure_arrivals(struct db *db, int64_t project, const struct form *form,
                                int64_t *new_bytes)
{
    json_t *sizes = json_object();
    *new_bytes = 0;
    for (size_t i = 0; i < form->files.list.count; i++) {
        const struct spool *spool = form->files.list.items[i].spool;
        if (!json_object_get(sizes, spool->digest.hex) &&
            !store_project_holds(db, project, spool->digest.hex))
            *new_bytes += spool->size;
        json_object_set_new(sizes, spool->digest.hex, json_integer(spool->size));
    }
    return sizes;
}

/* Fills `uploads` with the {name, sha256, size} of each file, if the project has room for them. */
static bool list_uploads(struct farm *farm, int64_t project, const struct form *form,
                         json_t *uploads, struct error *error)
{
    int64_t new_bytes, total = 0;
    json_t *sizes = measure_arrivals(farm->db, project, form, &new_bytes), *hash;
    bool listed = draft_check_room(farm->db, project, new_bytes, error);
    const char *name;
    json_object_foreach (form->hashes, name, hash) {
        const char *sha256 = json_string_value(hash);
        int64_t size = json_object_get(sizes, sha256) ? field_integer(sizes, sha256)
                                                      : intake_held_size(farm, project, sha256);
        if (listed && size < 0)
            listed =
                error_set(error, ERROR_NOT_FOUND,
                          "%s: the project has no file with the hash %s: send it", name, sha256);
        total += size;
        json_array_append_new(uploads, json_pack("{ss ss sI}", "name", name, "sha256", sha256,
                                                 "size", (json_int_t)size));
    }
    json_decref(sizes);
    return listed && form_check_size(total, form->max_bytes, error);
}

static bool describe(struct form *form, struct new_job *job, struct error *error)
{
    const char *scene = find_role(form->hashes, "scene");
    if (!scene)
        return error_set(error, ERROR_BAD_REQUEST,
                         "scene is missing: send it as with curl -F scene=@level.glb");
    if (!form->given)
        form->given = json_object();
    job->name = form->name ? form->name : basename(scene);
    job->given = form->given;
    job->labels = form->labels;
    job->priority = form->priority;
    if (settings_merge(form->given, form->keys, error))
        job->settings = settings_resolve(form->given, error);
    return job->settings;
}

int64_t draft_add_job(struct farm *farm, struct form *form, const struct access *access,
                      const char *idempotency_key, bool *replayed, struct error *error)
{
    struct db *db = farm->db;
    struct new_job job = {.project = access->project, .submitter = access->name};
    struct digest digest;
    if (idempotency_key) {
        digest = fingerprint(form);
        job.idempotency_key = idempotency_key;
        job.form_sha256 = digest.hex;
    }
    int64_t number = store_find_job_by_key(db, job.project, idempotency_key);
    *replayed = number;
    if (number && !store_job_has_form(db, number, job.form_sha256)) {
        error_format(error, ERROR_BAD_INPUT, "Idempotency-Key %s was used for a different job",
                     idempotency_key);
        return 0;
    }
    job.uploads = json_array();
    if (!number && (!form->from_job || inherit(db, job.project, form, error)) &&
        describe(form, &job, error) && list_uploads(farm, job.project, form, job.uploads, error) &&
        blobs_keep(farm, &form->files, error)) {
        number = store_add_job(db, &job);
        store_take_uploads(db, job.project, job.uploads);
    }
    json_decref(job.settings);
    json_decref(job.uploads);
    return number;
}

#include "client/submission.h"

#include "client/locate.h"
#include "client/transfer.h"
#include "common/field.h"
#include "common/file.h"
#include "common/settings.h"
#include "common/text.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_SETTINGS_BYTES (1 << 20)
#define MAX_ATTEMPTS 3

struct submission {
    const struct arguments *arguments;
    json_t *settings;
    struct locator *locator;
    ARRAY(struct upload) uploads; /* the scene first */
    json_t *names, *sought;       /* sets: the uploads' names, and the references looked for */
};

static bool check_readable(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return error_set(error, ERROR_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
    return S_ISREG(status.st_mode) || error_set(error, ERROR_BAD_INPUT, "%s is not a file", path);
}

static bool read_settings_file(json_t *settings, const char *path, struct error *error)
{
    json_t *more = file_read_json(path, MAX_SETTINGS_BYTES, ERROR_BAD_SETTING, error);
    bool read = more && (settings_merge(settings, more, error) || error_context(error, "%s", path));
    json_decref(more);
    return read;
}

static bool read_settings(json_t *settings, const struct arguments *arguments, struct error *error)
{
    if (arguments->settings && !read_settings_file(settings, arguments->settings, error))
        return false;
    bool valid = true;
    for (size_t i = 0; valid && i < arguments->sets.count; i++) {
        const char *pair = arguments->sets.items[i], *equals = strchr(pair, '=');
        char *key = mem_format("%.*s", (int)(equals - pair), pair);
        valid = settings_set_text(settings, key, equals + 1, error);
        free(key);
    }
    return valid;
}

/* Takes `name` and `path`. */
static void add_upload(struct submission *submission, const char *role, char *name, char *path)
{
    /* A scene cannot reach the sky, so it may still ask for that file. */
    if (strcmp(role, "sky") != 0)
        json_object_set_new_nocheck(submission->names, name, json_true());
    ARRAY_PUSH(submission->uploads, (struct upload){role, name, .path = path});
}

/* A file that the user named may be anywhere. Outside the root it loses its folders. */
static bool add_given(struct submission *submission, const char *role, const char *path,
                      struct error *error)
{
    if (!check_readable(path, error))
        return false;
    char *name = locator_name_of(submission->locator, path);
    /* As in `bake level.gltf *`, which names the scene again. */
    if (name && strcmp(role, "file") == 0 && json_object_get(submission->names, name)) {
        free(name);
        return true;
    }
    add_upload(submission, role, name ? name : mem_format("%s", basename(path)),
               mem_format("%s", path));
    return true;
}

/* A sky that is not here may be inside an archive, or be reported missing and found then. */
static bool add_sky(struct submission *submission, const char *image, struct error *error)
{
    const char *settings_file = submission->arguments->settings;
    char *path = access(image, F_OK) == 0 || !settings_file ? mem_format("%s", image)
                                                            : file_beside(settings_file, image);
    bool is_here = *image && access(path, F_OK) == 0;
    /* It loses its folders, so that no result depends on where the file was. */
    bool added =
        !is_here || (check_readable(path, error) &&
                     settings_set_text(submission->settings, "sky.image", basename(path), error));
    if (is_here && added)
        add_upload(submission, "sky", mem_format("%s", basename(path)), mem_format("%s", path));
    free(path);
    return added;
}

static bool add_scene(struct submission *submission, struct error *error)
{
    const struct arguments *arguments = submission->arguments;
    const char *scene = arguments->operands[0];
    if (!check_readable(scene, error))
        return false;
    char *folder = file_beside(scene, ".");
    submission->locator = locator_new(arguments->root ? arguments->root : folder, error);
    free(folder);
    if (!submission->locator)
        return false;
    char *name = locator_name_of(submission->locator, scene);
    if (!name)
        return error_set(error, ERROR_BAD_REQUEST, "%s is not under --root %s", scene,
                         arguments->root);
    add_upload(submission, "scene", name, mem_format("%s", scene));
    return true;
}

static bool add_files(struct submission *submission, const json_t *resolved, struct error *error)
{
    const struct arguments *arguments = submission->arguments;
    bool added = add_scene(submission, error);
    for (int i = 1; added && i < arguments->operand_count; i++)
        added = add_given(submission, "file", arguments->operands[i], error);
    for (size_t i = 0; added && i < arguments->lights.count; i++)
        added = add_given(submission, "lights", arguments->lights.items[i], error);
    for (size_t i = 0; added && i < arguments->lightmaps.count; i++)
        added = add_given(submission, "lightmap", arguments->lightmaps.items[i], error);
    return added &&
           add_sky(submission, field_text(json_object_get(resolved, "sky"), "image"), error);
}

struct submission *submission_new(const struct arguments *arguments, struct error *error)
{
    struct submission *submission = mem_alloc(1, sizeof *submission);
    submission->arguments = arguments;
    submission->settings = arguments->preset ? json_deep_copy(arguments->preset) : json_object();
    submission->names = json_object();
    submission->sought = json_object();
    json_t *resolved = read_settings(submission->settings, arguments, error)
                           ? settings_resolve(submission->settings, error)
                           : NULL;
    if (!resolved || !add_files(submission, resolved, error)) {
        submission_free(submission);
        submission = NULL;
    }
    json_decref(resolved);
    return submission;
}

void submission_free(struct submission *submission)
{
    if (!submission)
        return;
    for (size_t i = 0; i < submission->uploads.count; i++) {
        free(submission->uploads.items[i].name);
        free(submission->uploads.items[i].path);
    }
    free(submission->uploads.items);
    json_decref(submission->settings);
    json_decref(submission->names);
    json_decref(submission->sought);
    locator_free(submission->locator);
    free(submission);
}

static void add_field(curl_mime *form, const char *key, const char *text)
{
    curl_mimepart *part = curl_mime_addpart(form);
    curl_mime_name(part, key);
    curl_mime_data(part, text, CURL_ZERO_TERMINATED);
}

/* Takes `value`. */
static void add_json(curl_mime *form, const char *key, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    add_field(form, key, text);
    free(text);
    json_decref(value);
}

static void add_file(curl_mime *form, const struct upload *upload)
{
    /* JSON cannot hold a name that is not UTF-8, and the server says what is wrong with one. */
    json_t *stored = upload->stored ? json_pack("{ss ss ss}", "role", upload->role, "name",
                                                upload->name, "sha256", upload->digest.hex)
                                    : NULL;
    if (stored) {
        add_json(form, "stored", stored);
        return;
    }
    curl_mimepart *part = curl_mime_addpart(form);
    curl_mime_name(part, upload->role);
    curl_mime_filedata(part, upload->path);
    curl_mime_filename(part, upload->name);
}

static struct call *new_call(const struct submission *submission, struct session *session)
{
    const struct arguments *arguments = submission->arguments;
    struct call *call = call_new(&session->address, "POST", "/jobs");
    curl_mime *form = curl_mime_init(call->easy);
    /* Nobody watches a private farm's dashboard. */
    if (session->is_private)
        add_field(form, "live_preview", "false");
    add_json(form, "settings", json_incref(submission->settings));
    if (arguments->name)
        add_field(form, "name", arguments->name);
    if (arguments->priority)
        add_json(form, "priority", json_integer(arguments->priority));
    for (size_t i = 0; i < arguments->labels.count; i++)
        add_field(form, "label", arguments->labels.items[i]);
    for (size_t i = 0; i < submission->uploads.count; i++)
        add_file(form, &submission->uploads.items[i]);
    call_send_form(call, form);
    return call;
}

/* The key makes it safe to send the form again when its answer was lost. */
static json_t *send_form(const struct submission *submission, struct session *session,
                         struct error *error)
{
    char *header = mem_format("Idempotency-Key: %s", digest_random(DIGEST_LENGTH / 2).hex);
    json_t *job;
    double outage_since = 0;
    do {
        struct call *call = new_call(submission, session);
        call_add_header(call, header);
        job = session_run(session, call, error);
    } while (!job && session_wait_to_retry(session, &outage_since, error));
    free(header);
    return job;
}

json_t *submission_send(struct submission *submission, struct session *session, struct error *error)
{
    /* A private farm has no file yet and no network to fail, so hashing would only cost time. */
    if (session->is_private)
        return session_run(session, new_call(submission, session), error);
    /* The job that held a file may be deleted between the question and the form. */
    for (int attempt = 1;; attempt++) {
        json_t *job =
            transfer_ahead(session, submission->uploads.items, submission->uploads.count, error)
                ? send_form(submission, session, error)
                : NULL;
        if (job || error->code != ERROR_NOT_FOUND || attempt == MAX_ATTEMPTS)
            return job;
    }
}

bool submission_hash(struct submission *submission, struct session *session, struct error *error)
{
    return transfer_hash(session, submission->uploads.items, submission->uploads.count, error);
}

json_t *submission_describe(const struct submission *submission)
{
    json_t *inputs = json_array(), *references = json_array(), *value;
    for (size_t i = 0; i < submission->uploads.count; i++) {
        const struct upload *upload = &submission->uploads.items[i];
        json_array_append_new(inputs,
                              json_pack("{ss so ss}", "role", upload->role, "name",
                                        text_to_json(upload->name), "sha256", upload->digest.hex));
    }
    const char *reference;
    json_object_foreach (submission->sought, reference, value)
        json_array_append_new(references, json_string(reference));
    struct error checked_already;
    return json_pack("{so so so}", "settings",
                     settings_resolve(submission->settings, &checked_already), "inputs", inputs,
                     "references", references);
}

void submission_list_identities(const struct submission *submission, json_t *set)
{
    for (size_t i = 0; i < submission->uploads.count; i++)
        json_object_set_new(set, file_identity(submission->uploads.items[i].path).text,
                            json_true());
}

void submission_explain_missing(const struct submission *submission, const json_t *job)
{
    if (!json_array_size(json_object_get(job, "missing_files")))
        return;
    char *root = locator_path(submission->locator, "");
    fprintf(stderr,
            "note: what is missing is not under %s, or is there twice. List it after the scene, "
            "or widen the search with --root\n",
            root);
    free(root);
}

size_t submission_find(struct submission *submission, const json_t *references)
{
    size_t before = submission->uploads.count, i;
    json_t *entry;
    json_array_foreach (references, i, entry) {
        const char *reference = json_string_value(entry);
        if (!reference || json_object_get(submission->sought, reference))
            continue;
        json_object_set_new(submission->sought, reference, json_true());
        char *name =
            locator_find(submission->locator, submission->uploads.items[0].name, reference);
        if (name && !json_object_get(submission->names, name))
            add_upload(submission, "file", name, locator_path(submission->locator, name));
        else
            free(name);
    }
    return submission->uploads.count - before;
}

size_t submission_add_missing(struct submission *submission, const json_t *job)
{
    return submission_find(submission, json_object_get(job, "missing_files"));
}

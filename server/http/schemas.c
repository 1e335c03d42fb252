#include "server/http/schemas.h"

#include "common/field.h"
#include "common/memory.h"
#include "common/settings.h"

#include <ctype.h>

#define ROLE "role:viewer|submitter|admin|worker"
#define FILE_ROLE "role:scene|file|lights|lightmap"
#define PROJECT_LIMITS \
    "max_bytes:integer? max_queued:integer? keep_days:number? keep_jobs:integer? share:integer"
#define LOAD_NOW "chunks_queued:integer chunks_running:integer workers:integer workers_busy:integer"

/* Each is an object, with members written as NAME:TYPE. */
static const struct {
    const char *name, *members;
} schemas[] = {
    {"Job", "id:string name:string state:queued|running|succeeded|failed|cancelled "
            "created_at:string submitter:string labels:{string} priority:integer paused:boolean "
            "waiting:string? progress:Progress warnings:[string] missing_files:[string] "
            "error:Failure? timings:Timings previews:[Artifact] artifacts:[Artifact]"},
    {"Jobs", "jobs:[Job] next:string?"},
    {"Progress", "fraction:number message:string eta_seconds:number?"},
    {"Failure", "code:string message:string"},
    {"Timings", "queued_seconds:number total_seconds:number stages:[StageTiming]"},
    {"StageTiming", "name:string chunks:integer start_seconds:number seconds:number "
                    "baker_seconds:number reused:boolean"},
    {"Artifact", "name:string size:integer sha256:string"},
    {"JobSettings", "given:Settings resolved:Settings"},
    {"File", FILE_ROLE " name:string size:integer sha256:string"},
    {"Files", "files:[File]"},
    {"Submission", "scene:file file:[file] lights:[file] lightmap:[file] stored:[File] "
                   "from_job:string name:string label:[string] priority:integer settings:Settings"},
    {"Upload", "sha256:string size:integer offset:integer"},
    {"UploadName", "sha256:string size:integer"},
    {"UploadQuestion", "files:[UploadName]"},
    {"MissingUploads", "missing:[Upload]"},
    {"NewToken", "name:string " ROLE " project:string"},
    {"Token", "name:string " ROLE " project:string created_at:string token:string operator:boolean "
              "version:string"},
    {"Tokens", "tokens:[Token]"},
    {"ProjectChanges", PROJECT_LIMITS},
    {"Project", "name:string bytes:integer " PROJECT_LIMITS},
    {"Projects", "projects:[Project]"},
    {"Priority", "priority:integer"},
    {"Stage", "name:string activity:string state:waiting|open|done needs:[string] chunks:integer "
              "chunks_done:integer states:string workers:[integer?]"},
    {"WorkerName", "id:string name:string"},
    {"Stages", "workers:[WorkerName] stages:[Stage]"},
    {"Chunk", "job:string job_name:string stage:string chunk:integer seconds:number"},
    {"Worker", "id:string name:string state:idle|busy|draining|drained|set_aside|lost "
               "reason:string? local:boolean threads:integer memory:integer? features:[string] "
               "speed:number? chunks_done:integer chunks_failed:integer joined_at:string "
               "silent_seconds:number chunk:Chunk?"},
    {"Workers", "workers:[Worker]"},
    {"LoadSample", "time:integer chunks_per_second:number " LOAD_NOW},
    {"Load", "jobs_queued:integer jobs_running:integer " LOAD_NOW " workers_set_aside:integer "
             "chunks_done_total:integer chunks_failed_total:integer chunks_lost_total:integer "
             "chunks_doubled_total:integer baker_seconds_total:number disk_full:boolean "
             "history:[LoadSample]"},
    {"Problem", "title:string status:integer code:string detail:string"},
};

static json_t *describe_choices(const char *text, size_t length)
{
    json_t *choices = json_array();
    for (const char *at = text, *end = text + length; at < end; at++) {
        const char *bar = memchr(at, '|', (size_t)(end - at));
        json_array_append_new(choices, json_stringn(at, (size_t)((bar ? bar : end) - at)));
        at = bar ? bar : end;
    }
    return json_pack("{ss so}", "type", "string", "enum", choices);
}

static json_t *describe_plain_type(const char *text, size_t length)
{
    if (memchr(text, '|', length))
        return describe_choices(text, length);
    if (isupper((unsigned char)*text))
        return json_pack("{ss+%}", "$ref", "#/components/schemas/", text, length);
    if (strncmp(text, "file", length) == 0)
        return json_pack("{ss ss}", "type", "string", "format", "binary");
    return json_pack("{ss%}", "type", text, length);
}

static json_t *describe_nullable_type(const char *text, size_t length)
{
    bool nullable = text[length - 1] == '?';
    json_t *type = describe_plain_type(text, length - nullable);
    return nullable ? json_pack("{s[o {ss}]}", "anyOf", type, "type", "null") : type;
}

static json_t *describe_type(const char *text, size_t length)
{
    if (*text == '[')
        return json_pack("{ss so}", "type", "array", "items",
                         describe_nullable_type(text + 1, length - 2));
    if (*text == '{')
        return json_pack("{ss so}", "type", "object", "additionalProperties",
                         describe_nullable_type(text + 1, length - 2));
    return describe_nullable_type(text, length);
}

json_t *schemas_type(const char *type)
{
    return describe_type(type, strlen(type));
}

static json_t *new_object(void)
{
    return json_pack("{ss s{}}", "type", "object", "properties");
}

static json_t *members_of(const json_t *object)
{
    return json_object_get(object, "properties");
}

static json_t *describe_object(const char *members)
{
    json_t *object = new_object();
    for (const char *at = members; *at; at += strspn(at, " ")) {
        size_t name = strcspn(at, ":"), whole = strcspn(at, " ");
        json_object_setn_new(members_of(object), at, name,
                             describe_type(at + name + 1, whole - name - 1));
        at += whole;
    }
    return object;
}

/* `row` is of settings_describe. */
static json_t *describe_value(const json_t *row)
{
    static const char *const types[][2] = {
        {"integer", "integer"}, {"number", "number"},     {"boolean", "boolean"},
        {"choice", "string"},   {"choices", "[string]"},  {"color", "[number]"},
        {"pair", "[number]"},   {"patterns", "[string]"}, {"rules", "[object]"},
        {"vector", "[number]"}, {"points", "[array]"},
    };
    const char *type = "string";
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (field_is(row, "type", types[i][0]))
            type = types[i][1];
    json_t *value = schemas_type(type), *items = json_object_get(value, "items");
    json_object_set(items ? items : value, "enum", json_object_get(row, "choices"));
    json_object_set(items ? items : value, "minimum", json_object_get(row, "min"));
    json_object_set(items ? items : value, "maximum", json_object_get(row, "max"));
    return value;
}

static json_t *describe_setting(const json_t *row)
{
    json_t *setting = describe_value(row), *initial = json_object_get(row, "default");
    if (json_is_null(initial) ||
        (field_is(row, "default", "auto") && !field_is(row, "type", "choice")))
        setting = json_pack("{s[o {sO}]}", "anyOf", setting, "const", initial);
    json_object_set(setting, "default", initial);
    json_object_set(setting, "description", json_object_get(row, "help"));
    return setting;
}

/* Settings are nested in JSON, and dotted in a form. */
static void add_setting(json_t *nested, json_t *form, const json_t *row)
{
    const char *key = field_text(row, "key"), *dot = strchr(key, '.');
    if (dot && !json_object_getn(members_of(nested), key, (size_t)(dot - key)))
        json_object_setn_new(members_of(nested), key, (size_t)(dot - key), new_object());
    json_t *group = dot ? json_object_getn(members_of(nested), key, (size_t)(dot - key)) : nested;
    json_t *setting = describe_setting(row);
    json_object_set(members_of(group), dot ? dot + 1 : key, setting);
    json_object_set_new(members_of(form), key, setting);
}

json_t *schemas_describe(void)
{
    json_t *all = json_object(), *nested = new_object(), *rows = settings_describe(), *row;
    for (size_t i = 0; i < COUNT_OF(schemas); i++)
        json_object_set_new(all, schemas[i].name, describe_object(schemas[i].members));
    size_t i;
    json_array_foreach (rows, i, row)
        add_setting(nested, json_object_get(all, "Submission"), row);
    json_object_set_new(all, "Settings", nested);
    json_decref(rows);
    return all;
}

/* For monitoring: /healthz, and /metrics in Prometheus's text format. Any token may read the
 * metrics, so they are sums over the whole farm, and name no project, job or worker. */
#include "common/field.h"
#include "server/http/patience.h"
#include "server/http/routes.h"
#include "server/store/load.h"
#include "server/store/projects.h"

#include <sys/statvfs.h>
#include <unistd.h>

static bool answer_health(struct request *request)
{
    /* Reading the store shows that it works, and that no request is stuck with the lock. */
    store_find_project(farm_begin(request->farm, false), "default");
    return request_end_with(request, MHD_HTTP_OK, json_pack("{ss}", "status", "ok"));
}

/* Prometheus's own convention: the name of a counter ends in _total. */
static void add_type(struct buffer *text, const char *prefix, const char *name)
{
    const char *last_word = strrchr(name, '_');
    buffer_print(text, "# TYPE %s%s %s\n", prefix, name,
                 last_word && strcmp(last_word, "_total") == 0 ? "counter" : "gauge");
}

/* Takes `numbers`, an object. */
static void add_numbers(struct buffer *text, const char *prefix, json_t *numbers)
{
    const char *name;
    json_t *value;
    json_object_foreach (numbers, name, value) {
        add_type(text, prefix, name);
        buffer_print(text, "%s%s %.15g\n", prefix, name,
                     json_is_true(value) ? 1 : json_number_value(value));
    }
    json_decref(numbers);
}

static void add_answers(struct buffer *text, const struct service *service)
{
    add_type(text, "bakefarm_", "http_responses_total");
    for (size_t i = 2; i < COUNT_OF(service->answers); i++)
        buffer_print(text, "bakefarm_http_responses_total{code=\"%zuxx\"} %lld\n", i,
                     (long long)service->answers[i]);
}

static double resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    const char *pages = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (file)
        fclose(file);
    return pages ? strtod(pages, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

static void add_server(struct buffer *text, struct service *service)
{
    struct statvfs disk = {0};
    statvfs(service->farm->data->path, &disk);
    add_numbers(text, "bakefarm_",
                json_pack("{si sI sf}", "http_connections",
                          patience_count_connections(service->patience),
                          "http_received_bytes_total", (json_int_t)service->received_bytes,
                          "disk_free_bytes", (double)disk.f_bavail * (double)disk.f_frsize));
    add_answers(text, service);
    add_numbers(text, "process_",
                json_pack("{sf sf}", "resident_memory_bytes", resident_bytes(),
                          "start_time_seconds", service->started_at));
}

static bool answer_metrics(struct request *request)
{
    struct buffer text = {0};
    struct db *db = farm_begin(request->farm, false);
    add_numbers(&text, "bakefarm_", store_view_load(db));
    add_numbers(&text, "bakefarm_", store_view_totals(db));
    bool read = farm_end(request->farm, true, &request->error);
    add_server(&text, request->service);
    return request_respond_text(request, "text/plain; version=0.0.4", &text) && read;
}

const struct handler health_handler = {.answer = answer_health};
const struct handler metrics_handler = {.answer = answer_metrics};

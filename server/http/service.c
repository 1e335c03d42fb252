#include "server/http/service.h"

#include "common/clock.h"
#include "common/field.h"
#include "server/http/feed.h"
#include "server/http/patience.h"
#include "server/intake.h"
#include "server/log.h"
#include "server/store/jobs.h"
#include "server/store/log.h"
#include "server/store/owners.h"
#include "server/store/projects.h"

/* Few enough that requests hardly wait for the lock meanwhile. */
#define EXPIRED_JOBS_PER_TICK 32

struct service *service_new(struct farm *farm, const struct limits *limits)
{
    struct service *service = mem_alloc(1, sizeof *service);
    service->farm = farm;
    service->limits = *limits;
    service->intake = intake_new(farm);
    service->feed = feed_new(farm);
    service->patience = patience_new(limits->timeout_seconds);
    service->started_at = clock_wall();
    service->next_second = clock_steady() + 1;
    struct db *db = farm_begin(farm, false);
    service->last_log_line = store_last_log_line(db);
    store_resume_collection(db, 0);
    farm_commit(farm);
    return service;
}

static void copy_job_logs(struct service *service)
{
    json_t *lines = store_log_since(farm_begin(service->farm, false), service->last_log_line),
           *line;
    farm_commit(service->farm);
    size_t i;
    json_array_foreach (lines, i, line) {
        log_line("job %s project=%s %s", field_text(line, "job"), field_text(line, "project"),
                 field_text(line, "text"));
        service->last_log_line = field_integer(line, "line");
    }
    json_decref(lines);
}

void service_free(struct service *service)
{
    if (!service->farm->data->temporary)
        copy_job_logs(service);
    patience_free(service->patience);
    feed_free(service->feed);
    intake_free(service->intake);
    free(service);
}

/* True if there were any. */
static bool delete_expired_jobs(struct farm *farm)
{
    struct db *db = farm_begin(farm, false);
    json_t *jobs = store_list_expired_jobs(db, EXPIRED_JOBS_PER_TICK), *job;
    size_t i;
    json_array_foreach (jobs, i, job)
        store_delete_job(db, field_integer(job, "number"));
    bool deleted = farm_commit(farm) && json_array_size(jobs);
    for (i = 0; deleted && (job = json_array_get(jobs, i)); i++)
        log_line("job %s project=%s deleted by the project's retention", field_text(job, "id"),
                 field_text(job, "project"));
    json_decref(jobs);
    return deleted;
}

void service_tick(struct service *service)
{
    feed_tick(service->feed);
    double now = clock_steady();
    if (now < service->next_second)
        return;
    patience_enforce(service->patience);
    /* A private farm shares its terminal with the client, which reports for it. */
    if (!service->farm->data->temporary)
        copy_job_logs(service);
    bool deleted = delete_expired_jobs(service->farm), expired = false;
    service->next_second = deleted ? now : now + 1;
    if (now >= service->next_minute) {
        expired = intake_expire(service->intake);
        service->next_minute = now + 60;
    }
    if (deleted || expired)
        farm_call_janitor(service->farm);
}

void service_close(struct service *service)
{
    feed_close(service->feed);
    farm_close(service->farm);
}

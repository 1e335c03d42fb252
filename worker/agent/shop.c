#include "worker/agent/shop.h"

#include "common/field.h"
#include "common/version.h"
#include "worker/agent/child.h"
#include "worker/agent/hasher.h"
#include "worker/agent/lease.h"
#include "worker/agent/pulse.h"

#include <err.h>

/* A baker for the next job starts this long after a job, which leaves the cores to its download. */
#define SPARE_DELAY_MS 100

struct shop {
    const struct agent_options *options;
    struct shop_events events;
    struct lease_host host;

    ARRAY(struct lease *) leases; /* in the order to bake them; all of the depot's job */
    json_t *settings;             /* of that job, which come with its first task */
    struct child *child;
    char *child_folder; /* NULL until it has had a task */
    json_t *features;   /* NULL until a baker has named them */
    /* Checks what came from the cache, while the baker reads it. No result leaves until it has. */
    struct hasher *inspector;

    uv_timer_t retry, spare;
    uint64_t retry_ms; /* 0 while transfers succeed */
};

static void advance(struct shop *shop);

static struct lease *find_in_state(const struct shop *shop, enum lease_state state)
{
    for (size_t i = 0; i < shop->leases.count; i++)
        if (lease_state(shop->leases.items[i]) == state)
            return shop->leases.items[i];
    return NULL;
}

static void end_child(struct shop *shop)
{
    child_free(shop->child);
    free(shop->child_folder);
    shop->child = NULL;
    shop->child_folder = NULL;
}

/* Each baker is checked, since an upgrade may replace the file under a running worker. */
static void take_greeting(struct shop *shop, const json_t *line)
{
    if (field_is(line, "version", baker_version)) {
        json_decref(shop->features);
        shop->features = json_incref(json_object_get(line, "features"));
        return;
    }
    struct error cause;
    error_format(
        &cause, ERROR_CONFLICT,
        "bakefarm-baker is version %s, but this worker is version %s: install both from one "
        "release, and start the worker again",
        field_text(line, "version"), baker_version);
    end_child(shop);
    for (size_t i = 0; i < shop->leases.count; i++)
        lease_revoke(shop->leases.items[i]);
    shop->events.broke(shop->events.context, &cause);
}

static void on_child_line(void *context, const json_t *line)
{
    struct shop *shop = context;
    struct lease *lease = find_in_state(shop, LEASE_BAKING);
    if (json_object_get(line, "version"))
        take_greeting(shop, line);
    else if (lease)
        lease_take_line(lease, line);
    advance(shop);
}

static void on_child_lost(void *context, const struct error *cause)
{
    struct shop *shop = context;
    struct lease *lease = find_in_state(shop, LEASE_BAKING);
    if (lease)
        lease_fail(lease, cause);
    end_child(shop);
    if (!shop_is_open(shop))
        shop->events.broke(shop->events.context, cause);
    advance(shop);
}

static bool ensure_child(struct shop *shop, struct error *error)
{
    if (!shop->child)
        shop->child = child_new(shop->host.loop, shop->options,
                                (struct child_events){on_child_line, on_child_lost, shop}, error);
    return shop->child;
}

static void start_spare(uv_timer_t *timer)
{
    struct error error;
    if (!ensure_child(timer->data, &error))
        warnx("%s", error.message);
}

static void bake(struct shop *shop, struct lease *lease)
{
    struct error error;
    /* Each child writes in a folder of its own, so that it meets no file of one that crashed. */
    if (!ensure_child(shop, &error) ||
        (!shop->child_folder &&
         !(shop->child_folder = depot_make_folder(shop->host.depot, &error)))) {
        lease_fail(lease, &error);
        return;
    }
    json_t *task = lease_start_baking(lease, shop->child_folder);
    child_send(shop->child, task);
    json_decref(task);
}

static void on_inspected(void *context, struct hashed *file)
{
    struct shop *shop = context;
    const char *sha256 = field_text(file->subject, "sha256");
    if (!file->succeeded || strcmp(file->digest.hex, sha256) != 0) {
        warnx("the cached copy of %s is damaged, and is fetched again",
              field_text(file->subject, "name"));
        end_child(shop);
        depot_reject(shop->host.depot, sha256);
        for (size_t i = 0; i < shop->leases.count; i++)
            shop->leases.items[i] = lease_restart(shop->leases.items[i]);
    }
    advance(shop);
}

static void inspect(void *context, const char *path, json_t *input)
{
    struct shop *shop = context;
    if (!shop->inspector)
        shop->inspector = hasher_new(shop->host.loop, on_inspected, shop);
    hasher_add(shop->inspector, path, input);
}

static void revoke_lease(struct shop *shop, struct lease *lease)
{
    if (lease_state(lease) == LEASE_BAKING) {
        end_child(shop);
        uv_timer_start(&shop->spare, start_spare, 0, 0);
    }
    lease_revoke(lease);
}

/* A child serves one job. */
static void change_job(struct shop *shop, const char *job, json_t *settings)
{
    json_decref(shop->settings);
    shop->settings = json_incref(settings);
    for (size_t i = 0; i < shop->leases.count; i++)
        revoke_lease(shop, shop->leases.items[i]);
    if (shop->child_folder)
        end_child(shop);
    hasher_free(shop->inspector);
    shop->inspector = NULL;
    depot_set_job(shop->host.depot, job);
    uv_timer_start(&shop->spare, start_spare, SPARE_DELAY_MS, 0);
}

static bool is_unstarted(const struct lease *lease)
{
    return lease_state(lease) == LEASE_FETCHING || lease_state(lease) == LEASE_READY;
}

static struct lease *find_lease(const struct shop *shop, const char *token)
{
    for (size_t i = 0; token && i < shop->leases.count; i++)
        if (strcmp(lease_token(shop->leases.items[i]), token) == 0)
            return shop->leases.items[i];
    return NULL;
}

void shop_take_offer(struct shop *shop, const json_t *offer)
{
    size_t i;
    json_t *token, *task;
    struct lease *lease = find_lease(shop, field_text(offer, "recalled"));
    if (lease && is_unstarted(lease))
        lease_revoke(lease);
    json_array_foreach (json_object_get(offer, "ended"), i, token)
        if ((lease = find_lease(shop, json_string_value(token))))
            revoke_lease(shop, lease);
    if (field_is_true(offer, "job_ended"))
        change_job(shop, "", NULL);
    json_array_foreach (json_object_get(offer, "tasks"), i, task) {
        if (!field_is(task, "job", depot_job(shop->host.depot)))
            change_job(shop, field_text(task, "job"), json_object_get(task, "settings"));
        json_object_set(task, "settings", shop->settings);
        ARRAY_PUSH(shop->leases, lease_new(&shop->host, task));
    }
    advance(shop);
}

void shop_give_up(struct shop *shop, bool all)
{
    for (size_t i = 0; i < shop->leases.count; i++)
        if (all || is_unstarted(shop->leases.items[i]))
            revoke_lease(shop, shop->leases.items[i]);
    uv_timer_stop(&shop->spare);
    advance(shop);
}

json_t *shop_describe(const struct shop *shop)
{
    json_t *tokens = json_array();
    const char *ahead = "";
    for (size_t i = 0; i < shop->leases.count; i++) {
        const struct lease *lease = shop->leases.items[i];
        if (lease_is_held(lease))
            json_array_append_new(tokens, json_string(lease_token(lease)));
        if (is_unstarted(lease))
            ahead = lease_token(lease);
    }
    return json_pack("{ss so ss sO*}", "job", depot_job(shop->host.depot), "leases", tokens,
                     "ahead", ahead, "features", shop->features);
}

bool shop_is_open(const struct shop *shop)
{
    return shop->features;
}

bool shop_is_idle(const struct shop *shop)
{
    for (size_t i = 0; i < shop->leases.count; i++)
        if (lease_is_held(shop->leases.items[i]))
            return false;
    return true;
}

static void on_retry(uv_timer_t *timer)
{
    advance(timer->data);
}

/* An outage holds back new transfers for a while, longer each time. */
static void on_lease_changed(void *context, const struct error *outage)
{
    struct shop *shop = context;
    if (!outage) {
        shop->retry_ms = 0;
    } else if (!uv_is_active((uv_handle_t *)&shop->retry)) {
        if (!shop->retry_ms)
            warnx("%s; keeping the chunk", outage->message);
        shop->retry_ms = pulse_back_off(shop->retry_ms);
        uv_timer_start(&shop->retry, on_retry, shop->retry_ms, 0);
    }
    advance(shop);
}

static void remove_ended_leases(struct shop *shop)
{
    size_t kept = 0;
    for (size_t i = 0; i < shop->leases.count; i++) {
        struct lease *lease = shop->leases.items[i];
        if (lease_state(lease) == LEASE_ENDED)
            lease_free(lease);
        else
            shop->leases.items[kept++] = lease;
    }
    shop->leases.count = kept;
}

/* Starts whatever can start. Every event ends here. */
static void advance(struct shop *shop)
{
    remove_ended_leases(shop);
    bool online = !uv_is_active((uv_handle_t *)&shop->retry);
    for (size_t i = 0; i < shop->leases.count; i++) {
        struct lease *lease = shop->leases.items[i];
        /* Chunks share most of their inputs, so they fetch in turn. */
        if (online && lease == find_in_state(shop, LEASE_FETCHING))
            lease_fetch(lease);
        if (lease_state(lease) == LEASE_READY && !find_in_state(shop, LEASE_BAKING))
            bake(shop, lease);
        if (online && lease_state(lease) == LEASE_SENDING && !hasher_is_busy(shop->inspector))
            lease_send(lease);
    }
    shop->events.changed(shop->events.context);
}

struct shop *shop_new(uv_loop_t *loop, struct transfers *transfers,
                      const struct agent_options *options, struct shop_events events,
                      struct error *error)
{
    struct shop *shop = mem_alloc(1, sizeof *shop);
    shop->options = options;
    shop->events = events;
    shop->host = (struct lease_host){.loop = loop,
                                     .address = &options->address,
                                     .transfers = transfers,
                                     .changed = on_lease_changed,
                                     .inspect = inspect,
                                     .context = shop};
    uv_timer_init(loop, &shop->retry);
    uv_timer_init(loop, &shop->spare);
    shop->retry.data = shop->spare.data = shop;
    /* The baker loads while the rest starts. */
    if (ensure_child(shop, error) &&
        (shop->host.depot = depot_new(options->server_data, options->cache_bytes, error)))
        return shop;
    shop_free(shop);
    return NULL;
}

static void on_closed(uv_handle_t *timer)
{
    struct shop *shop = timer->data;
    if (timer == (uv_handle_t *)&shop->retry)
        uv_close((uv_handle_t *)&shop->spare, on_closed);
    else
        free(shop);
}

void shop_free(struct shop *shop)
{
    if (!shop)
        return;
    for (size_t i = 0; i < shop->leases.count; i++)
        lease_free(shop->leases.items[i]);
    free(shop->leases.items);
    end_child(shop);
    hasher_free(shop->inspector);
    depot_free(shop->host.depot);
    json_decref(shop->features);
    json_decref(shop->settings);
    uv_timer_stop(&shop->spare);
    uv_close((uv_handle_t *)&shop->retry, on_closed);
}

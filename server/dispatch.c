/* Handing the scheduler's choices to the polls that wait for them. */
#include "common/clock.h"
#include "server/farm.h"
#include "server/store/queue.h"

/* Looking for stragglers reads every lease, so it gets one part of the time in this many. */
#define RESCUE_SPACING 20
/* Further workers are only woken, and each gets its offer in a transaction of its own. So a stage
 * that opens or ends before a thousand workers holds nobody up. */
#define OFFERS_AT_ONCE 32

void farm_make_offer(struct farm *farm, struct waiter *poll)
{
    int64_t job;
    poll->offer = store_offer_work(farm->db, &poll->worker, &job);
    if (job)
        farm_announce_progress(farm, job);
}

/* NULL unless the worker has a poll waiting, and is still there to read its answer. */
static struct waiter *find_listener(struct farm *farm, int64_t worker)
{
    struct waiter *poll = farm_find_poll(farm, worker);
    if (!poll || !waiter_has_left(poll))
        return poll;
    farm_resume(farm, poll);
    return NULL;
}

static void offer_to(struct farm *farm, int64_t worker)
{
    struct waiter *poll = find_listener(farm, worker);
    if (!poll)
        return;
    farm_make_offer(farm, poll);
    if (poll->offer)
        farm_resume(farm, poll);
}

/* Takes the array. */
static void offer_to_each(struct farm *farm, json_t *workers)
{
    for (size_t i = 0; i < json_array_size(workers); i++) {
        int64_t worker = json_integer_value(json_array_get(workers, i));
        struct waiter *poll;
        if (i < OFFERS_AT_ONCE) {
            offer_to(farm, worker);
        } else if ((poll = farm_find_poll(farm, worker))) {
            poll->due = true;
            farm_resume(farm, poll);
        }
    }
    json_decref(workers);
}

void farm_offer_work(struct farm *farm, const struct lease *ended)
{
    if (ended)
        offer_to(farm, ended->worker);
    offer_to_each(farm, store_choose_idle_workers(farm->db));
    farm_tell_workers(farm);
}

void farm_tell_workers(struct farm *farm)
{
    offer_to_each(farm, store_take_stirred_workers(farm->db));
}

/* False if the best rival is between two polls, as it then would be for the next straggler too. */
static bool run_twice(struct farm *farm, const char *token)
{
    int64_t rival = store_choose_rival(farm->db, token);
    struct waiter *poll = find_listener(farm, rival);
    if (poll && (poll->offer = store_offer_second_run(farm->db, &poll->worker, token)))
        farm_resume(farm, poll);
    return poll || !rival;
}

void farm_rescue_chunks(struct farm *farm)
{
    double start = clock_steady();
    if (start < farm->next_rescue)
        return;
    double work = clock_read(CLOCK_THREAD_CPUTIME_ID);
    json_t *stragglers = store_list_stragglers(farm->db);
    for (size_t i = 0; i < json_array_size(stragglers); i++)
        if (!run_twice(farm, json_string_value(json_array_get(stragglers, i))))
            break;
    json_decref(stragglers);
    store_recall_chunks(farm->db);
    farm_tell_workers(farm);
    farm->next_rescue = start + RESCUE_SPACING * (clock_read(CLOCK_THREAD_CPUTIME_ID) - work);
}

#include "server/crew.h"

#include "common/clock.h"
#include "common/machine.h"
#include "common/process.h"
#include "common/protocol.h"
#include "server/log.h"
#include "server/store/owners.h"

#include <signal.h>
#include <sys/wait.h>

/* The least time between two starts of one worker. */
#define RESTART_SECONDS 3

struct hand {
    pid_t pid; /* -1 if it is not running */
    double started;
};

struct crew {
    const struct data *data;
    const char *url;
    int count;
    struct hand *hands;
    bool dismissed;
};

static bool start(const struct crew *crew, struct hand *hand, struct error *error)
{
    int threads = (machine_cores("") + crew->count - 1) / crew->count;
    char *threads_text = mem_format("%d", threads);
    const char *arguments[] = {"bakefarm-worker", "--server",  crew->url,    "--server-data",
                               crew->data->path,  "--threads", threads_text, NULL};
    hand->pid = process_start(
        &(struct process_options){.arguments = arguments, .death_signal = SIGINT}, error);
    hand->started = clock_steady();
    free(threads_text);
    return hand->pid > 0;
}

struct crew *crew_new(struct farm *farm, const char *url, int count, struct error *error)
{
    struct digest token = digest_random(DIGEST_LENGTH);
    store_set_token(farm_begin(farm, false), "local workers", ROLE_WORKER, token.hex);
    if (!farm_end(farm, true, error))
        return NULL;
    setenv(TOKEN_VARIABLE, token.hex, true);

    struct crew *crew = mem_alloc(1, sizeof *crew);
    *crew = (struct crew){.data = farm->data, .url = url, .count = count};
    crew->hands = mem_alloc((size_t)count, sizeof *crew->hands);
    for (int i = 0; i < count; i++)
        if (!start(crew, &crew->hands[i], error)) {
            crew_free(crew);
            return NULL;
        }
    return crew;
}

bool crew_tend(struct crew *crew, struct error *error)
{
    for (struct hand *hand = crew->hands; hand < crew->hands + crew->count; hand++) {
        int status;
        if (hand->pid > 0 && waitpid(hand->pid, &status, WNOHANG) > 0) {
            hand->pid = -1;
            if (crew->dismissed)
                continue;
            char *end = process_describe_end(status);
            error_format(error, ERROR_UNAVAILABLE, "a local worker %s", end);
            free(end);
            if (crew->data->temporary && WIFEXITED(status) && WEXITSTATUS(status))
                return false;
            log_line("%s", error->message);
        }
        if (hand->pid < 0 && !crew->dismissed && clock_steady() > hand->started + RESTART_SECONDS &&
            !start(crew, hand, error))
            log_line("%s", error->message);
    }
    return true;
}

void crew_dismiss(struct crew *crew)
{
    crew->dismissed = true;
    for (int i = 0; i < crew->count; i++)
        if (crew->hands[i].pid > 0)
            kill(crew->hands[i].pid, SIGTERM);
}

bool crew_has_left(const struct crew *crew)
{
    for (int i = 0; i < crew->count; i++)
        if (crew->hands[i].pid > 0)
            return false;
    return crew->dismissed;
}

void crew_free(struct crew *crew)
{
    if (!crew)
        return;
    for (int i = 0; i < crew->count; i++)
        if (crew->hands[i].pid > 0)
            kill(crew->hands[i].pid, SIGINT);
    for (int i = 0; i < crew->count; i++)
        if (crew->hands[i].pid > 0)
            process_wait(crew->hands[i].pid);
    free(crew->hands);
    free(crew);
}

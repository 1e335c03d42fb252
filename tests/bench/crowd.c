/* A crowd of simulated workers, for tests/bench/farm.py. Each keeps a poll open and delivers its
 * results on a second connection, as a real one does, but bakes by waiting. It is one thread on
 * plain sockets, so that the cores are left to the server, and it reaches only the loopback. */
#include "common/clock.h"
#include "common/digest.h"
#include "common/memory.h"
#include "common/options.h"
#include "common/protocol.h"
#include "common/version.h"

#include <arpa/inet.h>
#include <err.h>
#include <math.h>
#include <sys/epoll.h>
#include <unistd.h>

#define WARM_UP_SECONDS 2
#define OUTPUT_BYTES 1024
#define ANSWER_BYTES 16384
#define TOKEN_BYTES 33
#define MOST_LEASES 8

struct line {
    struct worker *worker;
    int socket;
    size_t size;
    char answer[ANSWER_BYTES];
};

struct lease {
    char token[TOKEN_BYTES];
    bool imports;
};

struct worker {
    int number;
    struct line poll, post;
    char job[TOKEN_BYTES];
    struct lease leases[MOST_LEASES]; /* the first `sent` have been baked */
    int held, sent;
    double done_at, posted_at; /* 0 unless it is baking, and posting */
};

struct crowd {
    int port, size, seconds, events;
    const char *token, *plan;
    double chunk_seconds, counts_from;
    ARRAY(double) latencies;
};

static void open_line(const struct crowd *crowd, struct worker *worker, struct line *line)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)crowd->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    line->worker = worker;
    line->socket = socket(AF_INET, SOCK_STREAM, 0);
    if (line->socket < 0 || connect(line->socket, (struct sockaddr *)&address, sizeof address) != 0)
        err(EXIT_FAILURE, "cannot connect");
    epoll_ctl(crowd->events, EPOLL_CTL_ADD, line->socket,
              &(struct epoll_event){EPOLLIN, {.ptr = line}});
}

/* Takes `path` and `body`. */
static void post(const struct crowd *crowd, const struct line *line, char *path, char *body)
{
    char *request = mem_format("POST " API_PREFIX "%s HTTP/1.1\r\nHost: localhost\r\n"
                               "Authorization: Bearer %s\r\nContent-Length: %zu\r\n\r\n%s",
                               path, crowd->token, strlen(body), body);
    if (write(line->socket, request, strlen(request)) != (ssize_t)strlen(request))
        err(EXIT_FAILURE, "cannot send a request");
    free(request);
    free(body);
    free(path);
}

static void send_poll(const struct crowd *crowd, const struct worker *worker)
{
    char leases[MOST_LEASES * (TOKEN_BYTES + 3)] = "", *end = leases;
    for (int i = 0; i < worker->held; i++)
        end += sprintf(end, "%s\"%s\"", i ? "," : "", worker->leases[i].token);
    bool ahead = worker->held > worker->sent + 1;
    post(
        crowd, &worker->poll, mem_format("/work"),
        mem_format("{\"version\":\"%s\",\"protocol\":%d,\"worker\":\"w%d\",\"name\":\"crowd-%d\","
                   "\"threads\":8,\"features\":[],\"job\":\"%s\",\"leases\":[%s],\"ahead\":\"%s\"}",
                   baker_version, PROTOCOL_VERSION, worker->number, worker->number, worker->job,
                   leases, ahead ? worker->leases[worker->held - 1].token : ""));
}

/* Each output is a blob that the server has not seen. */
static void send_result(const struct crowd *crowd, struct worker *worker)
{
    const struct lease *lease = &worker->leases[worker->sent++];
    char *output = mem_format("%-*s", OUTPUT_BYTES, lease->token);
    post(crowd, &worker->post, mem_format("/leases/%s/result", lease->token),
         mem_format("{\"units\":1,\"seconds\":%f,\"plan\":%s,\"outputs\":"
                    "[{\"name\":\"out\",\"sha256\":\"%s\",\"size\":%d}]}\n%s",
                    crowd->chunk_seconds, lease->imports ? crowd->plan : "[]",
                    digest_of_text(output).hex, OUTPUT_BYTES, output));
    free(output);
    worker->posted_at = clock_steady();
    worker->done_at = 0;
}

static void work(const struct crowd *crowd, struct worker *worker, double now)
{
    if (worker->done_at && now >= worker->done_at && !worker->posted_at)
        send_result(crowd, worker);
    /* From half the time to one and a half times, so that the crowd does not march in step. */
    if (!worker->done_at && worker->held > worker->sent)
        worker->done_at = now + crowd->chunk_seconds * (0.5 + drand48());
}

static void drop_lease(struct worker *worker, const char *token, bool only_unstarted)
{
    for (int i = only_unstarted ? worker->sent + 1 : 0; i < worker->held; i++)
        if (strcmp(worker->leases[i].token, token) == 0) {
            if (i == worker->sent)
                worker->done_at = 0;
            worker->sent -= i < worker->sent;
            memmove(&worker->leases[i], &worker->leases[i + 1],
                    (size_t)(--worker->held - i) * sizeof *worker->leases);
        }
}

static void take_offer(struct worker *worker, const char *text)
{
    json_t *offer = json_loads(text, 0, NULL), *item;
    size_t i;
    drop_lease(worker, field_text(offer, "recalled"), true);
    json_array_foreach (json_object_get(offer, "ended"), i, item)
        drop_lease(worker, json_string_value(item), false);
    if (field_is_true(offer, "job_ended"))
        *worker->job = '\0';
    json_array_foreach (json_object_get(offer, "tasks"), i, item) {
        if (worker->held == MOST_LEASES)
            errx(EXIT_FAILURE, "a worker got too many leases");
        struct lease *lease = &worker->leases[worker->held++];
        snprintf(lease->token, TOKEN_BYTES, "%s", field_text(item, "lease"));
        snprintf(worker->job, TOKEN_BYTES, "%s", field_text(item, "job"));
        lease->imports = field_is(item, "kind", "import");
    }
    json_decref(offer);
}

/* The answer's body, once it is whole. */
static const char *receive(struct line *line)
{
    ssize_t count = read(line->socket, line->answer + line->size, ANSWER_BYTES - 1 - line->size);
    if (count <= 0)
        errx(EXIT_FAILURE, "the server closed a connection");
    line->answer[line->size += (size_t)count] = '\0';
    const char *body = strstr(line->answer, "\r\n\r\n");
    const char *length = strstr(line->answer, "Content-Length:");
    if (!body || (length && strlen(body + 4) < strtoul(strchr(length, ' '), NULL, 10)))
        return NULL;
    line->size = 0;
    return body + 4;
}

static void listen_to(struct crowd *crowd, struct line *line)
{
    const char *body = receive(line);
    if (!body)
        return;
    struct worker *worker = line->worker;
    long status = strtol(line->answer + strlen("HTTP/1.1"), NULL, 10);
    double now = clock_steady();
    if (line == &worker->poll && status == 200) {
        take_offer(worker, body);
        send_poll(crowd, worker);
    } else if (line == &worker->post && (status == 204 || status == 409)) {
        if (status == 204 && now >= crowd->counts_from)
            ARRAY_PUSH(crowd->latencies, now - worker->posted_at);
        worker->posted_at = 0;
    } else {
        errx(EXIT_FAILURE, "the server answered %ld: %s", status, body);
    }
    work(crowd, worker, now);
}

static void run(struct crowd *crowd, struct worker *workers)
{
    int count = crowd->size;
    for (int i = 0; i < count; i++) {
        workers[i].number = i;
        open_line(crowd, &workers[i], &workers[i].poll);
        open_line(crowd, &workers[i], &workers[i].post);
        send_poll(crowd, &workers[i]);
    }
    crowd->counts_from = clock_steady() + WARM_UP_SECONDS;
    for (double now, next_round = 0;
         (now = clock_steady()) < crowd->counts_from + crowd->seconds;) {
        struct epoll_event events[256];
        for (int i = epoll_wait(crowd->events, events, COUNT_OF(events), 2); i-- > 0;)
            listen_to(crowd, events[i].data.ptr);
        for (int i = 0; now >= next_round && i < count; i++)
            work(crowd, &workers[i], now);
        next_round = now >= next_round ? now + 0.002 : next_round;
    }
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

#define AT(member) OPTION_AT(struct crowd, member)
static const struct option_row rows[] = {
    {"port", "N", "The server's, on 127.0.0.1", AT(port), 1, UINT16_MAX},
    {"workers", "N", "How many to simulate (1)", AT(size), 1, 8000},
    {"chunk-seconds", "N", "How long a chunk takes on average (0)", AT(chunk_seconds), 0, 60},
    {"seconds", "N", "How long to measure, after a warm-up (1)", AT(seconds), 1, 600},
    {"plan", "JSON", "What each import returns ([])", AT(plan)},
    {0},
};

static const struct program program = {
    "crowd", "--port N [OPTION...]", "simulate workers",
    "Simulates workers, and prints their rate and the server's delays as JSON.", .options = rows};

int main(int count, char **arguments)
{
    struct crowd crowd = {.size = 1, .seconds = 1, .token = getenv(TOKEN_VARIABLE), .plan = "[]"};
    options_parse(&program, count, arguments, &crowd);
    if (!crowd.port || !crowd.token)
        options_refuse("give --port, and set " TOKEN_VARIABLE);
    crowd.events = epoll_create1(0);
    struct worker *workers = mem_alloc((size_t)crowd.size, sizeof *workers);
    run(&crowd, workers);

    size_t done = crowd.latencies.count;
    if (!done)
        errx(EXIT_FAILURE, "no chunk was done");
    qsort(crowd.latencies.items, done, sizeof(double), compare);
    printf("{\"chunks_per_second\": %f, \"p50\": %f, \"p99\": %f}\n", (double)done / crowd.seconds,
           crowd.latencies.items[done / 2], crowd.latencies.items[done * 99 / 100]);
    free(crowd.latencies.items);
    free(workers);
    return EXIT_SUCCESS;
}

#include "worker/agent/child.h"

#include "common/buffer.h"
#include "common/process.h"
#include "common/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

/* A limit on address space would count reserves that are never touched, and so refuse jobs that
 * fit. The resident size is watched instead. */
#define WATCH_MS 50

struct child {
    const struct agent_options *options;
    pid_t pid;        /* -1 once it has been waited for */
    uv_pipe_t pipe;   /* its input and output both */
    uv_timer_t watch; /* runs while it has a task */
    uint64_t deadline_ms;
    struct child_events events;
    struct buffer lines;
    char piece[64 * 1024];
};

/* Returns the process's status. One that was already ending keeps its own. */
static int end_process(struct child *child)
{
    kill(child->pid, SIGKILL);
    int status = process_wait(child->pid);
    child->pid = -1;
    return status;
}

static void report_loss(struct child *child, const char *what)
{
    struct error cause;
    error_format(&cause, ERROR_INTERNAL, "the baker %s", what);
    child->events.lost(child->events.context, &cause);
}

static void read_lines(struct child *child)
{
    char *text;
    while (!uv_is_closing((uv_handle_t *)&child->pipe) &&
           (text = buffer_take_line(&child->lines))) {
        json_t *line = json_loads(text, 0, NULL);
        if (json_object_get(line, "result"))
            uv_timer_stop(&child->watch);
        if (json_is_object(line))
            child->events.line(child->events.context, line);
        else
            report_loss(child, "wrote a line that is no JSON object");
        json_decref(line);
    }
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *piece)
{
    struct child *child = pipe->data;
    if (size < 0) {
        int status = end_process(child);
        char *end = process_describe_end(status);
        bool killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
        char *what = mem_format("%s%s", end, killed ? ", as when memory runs out" : "");
        report_loss(child, what);
        free(what);
        free(end);
    } else if (buffer_size(&child->lines) + (size_t)size > MAX_RESULT_BYTES) {
        report_loss(child, "wrote a line that is too long");
    } else {
        buffer_add(&child->lines, piece->base, (size_t)size);
        read_lines(child);
    }
}

static void lend_piece(uv_handle_t *pipe, size_t wanted, uv_buf_t *piece)
{
    (void)wanted;
    struct child *child = pipe->data;
    *piece = uv_buf_init(child->piece, sizeof child->piece);
}

static int open_process_file(pid_t pid, const char *name, int flags)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    return open(path, flags | O_CLOEXEC);
}

/* Without the pages of its mapped inputs, which the kernel can drop. */
static int64_t resident_bytes(pid_t pid)
{
    char text[200] = "", *rest = text;
    int file = open_process_file(pid, "statm", O_RDONLY);
    if (file < 0)
        return 0;
    (void)!read(file, text, sizeof text - 1);
    close(file);
    int64_t pages[3]; /* all, resident, and resident from files */
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        pages[i] = strtoll(rest, &rest, 10);
    return (pages[1] - pages[2]) * sysconf(_SC_PAGESIZE);
}

static void check_limits(uv_timer_t *watch)
{
    struct child *child = watch->data;
    const struct agent_options *options = child->options;
    char what[100] = "";
    if (resident_bytes(child->pid) > options->memory)
        snprintf(what, sizeof what, "took more than the %.0f MB that its worker's --memory allows",
                 (double)options->memory / 1e6);
    else if (uv_now(watch->loop) > child->deadline_ms)
        snprintf(what, sizeof what,
                 "took more than the %d s that its worker's --chunk-seconds allows",
                 options->chunk_seconds);
    if (*what)
        report_loss(child, what);
}

/* When memory runs out all the same, the kernel should spare the worker and the server. */
static void offer_as_victim(pid_t pid)
{
    int file = open_process_file(pid, "oom_score_adj", O_WRONLY);
    if (file >= 0) {
        dprintf(file, "1000");
        close(file);
    }
}

/* A cluster puts its own secrets into a worker's environment, so the baker gets only these. */
static pid_t start_baker(int threads, int pipe, struct error *error)
{
    static const char *const prefixes[] = {"BAKEFARM_", "LD_", "ASAN_", "UBSAN_"};
    ARRAY(char *) environment = {0};
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (strncmp(*variable, prefixes[i], strlen(prefixes[i])) == 0)
                ARRAY_PUSH(environment, *variable);
    ARRAY_PUSH(environment, NULL);
    char *threads_text = mem_format("%d", threads);
    const char *arguments[] = {"bakefarm-baker", "--threads", threads_text, NULL};
    pid_t pid = process_start(
        &(struct process_options){arguments, pipe, pipe, SIGKILL, environment.items}, error);
    free(threads_text);
    free(environment.items);
    return pid;
}

struct child *child_new(uv_loop_t *loop, const struct agent_options *options,
                        struct child_events events, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_format(error, ERROR_IO, "cannot make a pipe for the baker: %s", strerror(errno));
        return NULL;
    }
    pid_t pid = start_baker(options->threads, ends[1], error);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return NULL;
    }
    offer_as_victim(pid);
    struct child *child = mem_alloc(1, sizeof *child);
    child->options = options;
    child->pid = pid;
    child->events = events;
    uv_pipe_init(loop, &child->pipe, false);
    uv_timer_init(loop, &child->watch);
    child->pipe.data = child->watch.data = child;
    uv_pipe_open(&child->pipe, ends[0]);
    uv_read_start((uv_stream_t *)&child->pipe, lend_piece, on_read);
    return child;
}

static void on_watch_closed(uv_handle_t *watch)
{
    struct child *child = watch->data;
    buffer_clear(&child->lines);
    free(child);
}

static void on_pipe_closed(uv_handle_t *pipe)
{
    struct child *child = pipe->data;
    uv_close((uv_handle_t *)&child->watch, on_watch_closed);
}

void child_free(struct child *child)
{
    if (!child)
        return;
    if (child->pid > 0)
        end_process(child);
    uv_timer_stop(&child->watch);
    uv_close((uv_handle_t *)&child->pipe, on_pipe_closed);
}

/* A failed write needs no handling: the read then fails too. */
static void on_written(uv_write_t *request, int status)
{
    (void)status;
    free(request->data);
    free(request);
}

void child_send(struct child *child, const json_t *task)
{
    child->deadline_ms = uv_now(child->watch.loop) + 1000 * (uint64_t)child->options->chunk_seconds;
    uv_timer_start(&child->watch, check_limits, WATCH_MS, WATCH_MS);
    char *text = json_dumps(task, JSON_COMPACT);
    size_t length = strlen(text);
    text[length] = '\n';
    uv_buf_t line = uv_buf_init(text, (unsigned)length + 1);
    uv_write_t *request = mem_alloc(1, sizeof *request);
    request->data = text;
    int status = uv_write(request, (uv_stream_t *)&child->pipe, &line, 1, on_written);
    if (status < 0)
        on_written(request, status);
}

#include "worker/agent/child.h"

#include "common/buffer.h"
#include "common/process.h"
#include "common/protocol.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

struct child {
    pid_t pid;      /* -1 once it has been waited for */
    uv_pipe_t pipe; /* its input and output both */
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

struct child *child_new(uv_loop_t *loop, int threads, struct child_events events,
                        struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_format(error, ERROR_IO, "cannot make a pipe for the baker: %s", strerror(errno));
        return NULL;
    }
    char *threads_text = mem_format("%d", threads);
    const char *arguments[] = {"bakefarm-baker", "--threads", threads_text, NULL};
    pid_t pid =
        process_start(&(struct process_options){arguments, ends[1], ends[1], SIGKILL}, error);
    free(threads_text);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return NULL;
    }
    struct child *child = mem_alloc(1, sizeof *child);
    child->pid = pid;
    child->events = events;
    uv_pipe_init(loop, &child->pipe, false);
    child->pipe.data = child;
    uv_pipe_open(&child->pipe, ends[0]);
    uv_read_start((uv_stream_t *)&child->pipe, lend_piece, on_read);
    return child;
}

static void on_closed(uv_handle_t *pipe)
{
    struct child *child = pipe->data;
    buffer_clear(&child->lines);
    free(child);
}

void child_free(struct child *child)
{
    if (!child)
        return;
    if (child->pid > 0)
        end_process(child);
    uv_close((uv_handle_t *)&child->pipe, on_closed);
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

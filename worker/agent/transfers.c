#include "worker/agent/transfers.h"

/* A poll, a download, an upload or two and a progress report may all be under way. */
#define KEPT_CONNECTIONS 8L

struct transfers {
    CURLM *multi;
    uv_timer_t timer;
};

struct transfer {
    struct transfers *transfers;
    struct call *call;
    transfer_done *done;
    void *context;
};

struct watch {
    uv_poll_t poll;
    curl_socket_t socket;
    struct transfers *transfers;
};

static void free_data(uv_handle_t *handle)
{
    free(handle->data);
}

static void finish(struct transfer *transfer, CURLcode code)
{
    struct transfer ended = *transfer;
    struct error error;
    json_t *answer = call_finish(transfer->call, code, &error);
    transfer_abort(transfer);
    ended.done(ended.context, answer, &error);
    json_decref(answer);
}

static void act(struct transfers *transfers, curl_socket_t socket, int events)
{
    int count;
    curl_multi_socket_action(transfers->multi, socket, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(transfers->multi, &count));) {
        char *transfer;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish((struct transfer *)transfer, message->data.result);
    }
}

static void on_socket(uv_poll_t *poll, int status, int events)
{
    struct watch *watch = poll->data;
    /* After an error there may still be an answer to read. */
    if (status < 0)
        events = UV_READABLE | UV_WRITABLE;
    act(watch->transfers, watch->socket,
        (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
            (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(uv_timer_t *timer)
{
    act(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *context, void *assigned)
{
    (void)easy;
    struct transfers *transfers = context;
    struct watch *watch = assigned;
    if (what == CURL_POLL_REMOVE) {
        if (watch)
            uv_close((uv_handle_t *)&watch->poll, free_data);
        return 0;
    }
    if (!watch) {
        watch = mem_alloc(1, sizeof *watch);
        *watch = (struct watch){.socket = socket, .transfers = transfers};
        uv_poll_init_socket(transfers->timer.loop, &watch->poll, socket);
        watch->poll.data = watch;
        curl_multi_assign(transfers->multi, socket, watch);
    }
    uv_poll_start(&watch->poll,
                  (what & CURL_POLL_IN ? UV_READABLE : 0) |
                      (what & CURL_POLL_OUT ? UV_WRITABLE : 0),
                  on_socket);
    return 0;
}

static int set_timer(CURLM *multi, long timeout_ms, void *context)
{
    (void)multi;
    struct transfers *transfers = context;
    if (timeout_ms < 0)
        return uv_timer_stop(&transfers->timer);
    return uv_timer_start(&transfers->timer, on_timer, (uint64_t)timeout_ms, 0);
}

struct transfers *transfers_new(uv_loop_t *loop)
{
    struct transfers *transfers = mem_alloc(1, sizeof *transfers);
    uv_timer_init(loop, &transfers->timer);
    transfers->timer.data = transfers;
    CURLM *multi = transfers->multi = curl_multi_init();
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, transfers);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, transfers);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, KEPT_CONNECTIONS);
    return transfers;
}

void transfers_free(struct transfers *transfers)
{
    curl_multi_cleanup(transfers->multi);
    uv_close((uv_handle_t *)&transfers->timer, free_data);
}

struct transfer *transfer_start(struct transfers *transfers, struct call *call, transfer_done *done,
                                void *context)
{
    struct transfer *transfer = mem_alloc(1, sizeof *transfer);
    *transfer = (struct transfer){transfers, call, done, context};
    curl_easy_setopt(call->easy, CURLOPT_PRIVATE, transfer);
    curl_multi_add_handle(transfers->multi, call->easy);
    return transfer;
}

void transfer_abort(struct transfer *transfer)
{
    if (!transfer)
        return;
    curl_multi_remove_handle(transfer->transfers->multi, transfer->call->easy);
    call_free(transfer->call);
    free(transfer);
}

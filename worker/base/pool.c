#include "worker/base/pool.h"

#include "common/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct loop {
    void (*body)(void *, size_t, int);
    void *context;
    size_t count;
    atomic_size_t next;
    int guests; /* threads at work in it besides its caller */
    struct loop *later;
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t *helpers;
    int helper_count, started;
    struct loop *loops; /* oldest first */
    bool closing;
};

static void drain(struct loop *loop, int thread)
{
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->body(loop->context, index, thread);
}

/* With the lock held: works on a loop that has work left, or else waits for a change. */
static void help_or_wait(struct pool *pool, int thread)
{
    struct loop *loop = pool->loops;
    while (loop && loop->next >= loop->count)
        loop = loop->later;
    if (!loop) {
        pthread_cond_wait(&pool->changed, &pool->lock);
        return;
    }
    loop->guests++;
    pthread_mutex_unlock(&pool->lock);
    drain(loop, thread);
    pthread_mutex_lock(&pool->lock);
    if (--loop->guests == 0)
        pthread_cond_broadcast(&pool->changed);
}

static void *help(void *argument)
{
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    int thread = ++pool->started;
    while (!pool->closing)
        help_or_wait(pool, thread);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct pool *pool_new(int threads)
{
    struct pool *pool = mem_alloc(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pool->helpers = mem_alloc((size_t)threads, sizeof *pool->helpers);
    /* If the system refuses a thread, the pool works with those that it has. */
    while (pool->helper_count < threads - 1 &&
           pthread_create(&pool->helpers[pool->helper_count], NULL, help, pool) == 0)
        pool->helper_count++;
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->helper_count; i++)
        pthread_join(pool->helpers[i], NULL);
    free(pool->helpers);
    free(pool);
}

int pool_threads(const struct pool *pool)
{
    return pool->helper_count + 1;
}

/* The link that points to `loop`; for NULL, the end of the list. */
static struct loop **link_to(struct pool *pool, const struct loop *loop)
{
    struct loop **link = &pool->loops;
    while (*link != loop)
        link = &(*link)->later;
    return link;
}

static void run(struct pool *pool, struct loop *loop, int thread, bool outermost)
{
    pthread_mutex_lock(&pool->lock);
    *link_to(pool, NULL) = loop;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    drain(loop, thread);
    pthread_mutex_lock(&pool->lock);
    while (loop->guests > 0) {
        if (outermost)
            help_or_wait(pool, thread);
        else
            pthread_cond_wait(&pool->changed, &pool->lock);
    }
    *link_to(pool, loop) = loop->later;
    pthread_mutex_unlock(&pool->lock);
}

void pool_for(struct pool *pool, size_t count, void (*body)(void *, size_t, int), void *context)
{
    run(pool, &(struct loop){.body = body, .context = context, .count = count}, 0, true);
}

void pool_for_within(struct pool *pool, int thread, size_t count, void (*body)(void *, size_t, int),
                     void *context)
{
    struct loop loop = {.body = body, .context = context, .count = count};
    if (count > 4)
        run(pool, &loop, thread, false);
    else
        drain(&loop, thread);
}

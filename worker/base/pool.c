#include "worker/base/pool.h"

#include "common/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t start, finish;
    pthread_t *helpers;
    int helper_count, joined, busy;
    unsigned long round;
    bool closing;
    void (*body)(void *, size_t, int);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void drain(struct pool *pool, int thread)
{
    for (size_t index; (index = atomic_fetch_add(&pool->next, 1)) < pool->count;)
        pool->body(pool->context, index, thread);
}

static void *help(void *argument)
{
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    int thread = ++pool->joined;
    for (unsigned long seen = 0;; seen++) {
        while (pool->round == seen && !pool->closing)
            pthread_cond_wait(&pool->start, &pool->lock);
        if (pool->closing)
            break;
        pthread_mutex_unlock(&pool->lock);
        drain(pool, thread);
        pthread_mutex_lock(&pool->lock);
        if (--pool->busy == 0)
            pthread_cond_signal(&pool->finish);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct pool *pool_new(int threads)
{
    struct pool *pool = mem_alloc(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->start, NULL);
    pthread_cond_init(&pool->finish, NULL);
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
    pthread_cond_broadcast(&pool->start);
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

void pool_for(struct pool *pool, size_t count, void (*body)(void *, size_t, int), void *context)
{
    pthread_mutex_lock(&pool->lock);
    pool->body = body;
    pool->context = context;
    pool->count = count;
    pool->next = 0;
    if (count > 1) {
        pool->busy = pool->helper_count;
        pool->round++;
        pthread_cond_broadcast(&pool->start);
    }
    pthread_mutex_unlock(&pool->lock);
    drain(pool, 0);
    pthread_mutex_lock(&pool->lock);
    while (pool->busy > 0)
        pthread_cond_wait(&pool->finish, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

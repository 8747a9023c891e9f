#include "api/http/pool.h"

#include <pthread.h>
#include <stdlib.h>

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct pool_task *first, *last;
    bool is_stopping;
    unsigned thread_count;
    pthread_t threads[];
};

/* NULL once the pool stops and nothing is left. */
static struct pool_task *take_task(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    while (!pool->first && !pool->is_stopping)
        pthread_cond_wait(&pool->has_work, &pool->lock);
    struct pool_task *task = pool->first;
    if (task)
        pool->first = task->next;
    pthread_mutex_unlock(&pool->lock);
    return task;
}

static void *run_tasks(void *pool)
{
    pthread_setname_np(pthread_self(), "http-pool");
    for (struct pool_task *task; (task = take_task(pool));)
        task->run(task->context);
    return NULL;
}

struct pool *pool_create(unsigned threads, struct error *err)
{
    struct pool *pool = allocate(1, sizeof *pool + threads * sizeof(pthread_t), err);

    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    for (; pool->thread_count < threads; pool->thread_count++) {
        const int status = pthread_create(&pool->threads[pool->thread_count], NULL, run_tasks, pool);

        if (status) {
            error_fill_system(err, status, "cannot start a thread");
            pool_destroy(pool);
            return NULL;
        }
    }
    return pool;
}

void pool_submit(struct pool *pool, struct pool_task *task)
{
    task->next = NULL;
    pthread_mutex_lock(&pool->lock);
    *(pool->first ? &pool->last->next : &pool->first) = task;
    pool->last = task;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->has_work);
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->is_stopping = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

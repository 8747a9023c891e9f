#include "api/http/pool.h"

#include <pthread.h>
#include <stdlib.h>

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    TAILQ_HEAD(, pool_queue) waiting; /* The queue that was served longest ago comes first. */
    bool is_shared, is_stopping;
    unsigned idle, thread_count;
    pthread_t threads[];
};

static struct pool_queue *next_queue(const struct pool *pool)
{
    struct pool_queue *queue, *best = NULL;

    TAILQ_FOREACH (queue, &pool->waiting, link)
        if (!best || queue->running < best->running)
            best = queue;
    return best && (!pool->is_shared || best->running < pool->idle) ? best : NULL;
}

/* Under the lock, which is released while the task runs. */
static void run_first_task(struct pool *pool, struct pool_queue *queue)
{
    struct pool_task *task = queue->first;

    TAILQ_REMOVE(&pool->waiting, queue, link);
    if ((queue->first = task->next))
        TAILQ_INSERT_TAIL(&pool->waiting, queue, link);
    queue->running++;
    pool->idle--;
    if (next_queue(pool))
        pthread_cond_signal(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    task->run(task->context);
    pthread_mutex_lock(&pool->lock);
    queue->running--;
    pool->idle++;
}

/* A thread may stop while tasks wait, since whichever holds them back is running, and looks again afterwards. */
static void *run_tasks(void *context)
{
    struct pool *pool = context;

    pthread_setname_np(pthread_self(), "http-pool");
    pthread_mutex_lock(&pool->lock);
    for (struct pool_queue *queue; (queue = next_queue(pool)) || !pool->is_stopping;) {
        if (queue)
            run_first_task(pool, queue);
        else
            pthread_cond_wait(&pool->has_work, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct pool *pool_create(unsigned threads, bool is_shared, struct error *err)
{
    struct pool *pool = allocate(1, sizeof *pool + threads * sizeof(pthread_t), err);

    if (!pool)
        return NULL;
    TAILQ_INIT(&pool->waiting);
    pool->is_shared = is_shared;
    pool->idle = threads;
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

void pool_submit(struct pool *pool, struct pool_queue *queue, struct pool_task *task)
{
    task->next = NULL;
    pthread_mutex_lock(&pool->lock);
    if (!queue->first)
        TAILQ_INSERT_TAIL(&pool->waiting, queue, link);
    *(queue->first ? &queue->last->next : &queue->first) = task;
    queue->last = task;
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

#include "tests/bench/heap_watch.h"

#include "tests/support/waiting.h"

static void *sample_heap(void *context)
{
    struct heap_watch *watch = context;

    for (; !watch->is_over; sleep_seconds(0.005)) {
        const uint64_t now = server_heap_bytes(watch->server);

        watch->peak = MAX(watch->peak, now);
    }
    return NULL;
}

void heap_watch_begin(struct heap_watch *watch, const struct server *server)
{
    *watch = (struct heap_watch){ .server = server, .before = server_heap_bytes(server) };
    watch->peak = watch->before;
    assert_int_equal(pthread_create(&watch->thread, NULL, sample_heap, watch), 0);
}

double heap_watch_end(struct heap_watch *watch)
{
    watch->is_over = true;
    pthread_join(watch->thread, NULL);
    return (double)(watch->peak - watch->before);
}

/* A worker owns one OpenCL command queue, its kernel objects and its scratch buffers. One thread uses it at a time.
 *
 * Commands run in order. Every failure of OpenCL is ERROR_DEVICE and names the call and the status, except that
 * running out of memory is ERROR_NO_MEMORY. */
#pragma once

#include "device/device.h"

struct worker;
struct buffer;

/* Borrows `device`, which must outlive the worker. */
struct worker *worker_create(struct device *device, struct error *err);
void worker_destroy(struct worker *worker); /* Accepts NULL. */
const struct device *worker_device(const struct worker *worker);

/* Whether small jobs are about, which wait for the running kernel. Launches should then be short, even at some cost. */
void worker_set_hurried(struct worker *worker, bool is_hurried);
bool worker_is_hurried(const struct worker *worker);

/* Waits for every command so far. */
MUST_USE bool worker_finish(struct worker *worker, struct error *err);

/* Scratch buffers come from the worker's pool and hold rubbish. They all go back when the shard returns or pauses, so
 * nothing releases them. Each function returns NULL on failure; a size of 0 is allowed. */
struct buffer *scratch_take(struct worker *worker, size_t size, struct error *err);
struct buffer *scratch_zeroed(struct worker *worker, size_t size, struct error *err);
struct buffer *scratch_upload(struct worker *worker, const void *data, size_t size, struct error *err);

/* For loops that would otherwise pile up scratch: worker_rewind() waits for the queue and gives back every scratch
 * buffer taken since the mark. Mark 0 is all of them. */
size_t worker_mark(const struct worker *worker);
void worker_rewind(struct worker *worker, size_t mark);

/* A buffer that outlives a pause, usable by every worker of the device. Released ones are reused. */
struct buffer *buffer_create(struct worker *worker, size_t size, struct error *err);
/* Accepts NULL. No unfinished command may use the buffer: that holds between slices, and after a fetch. */
void buffer_release(struct buffer *buffer);

/* Host memory to fill with the buffer's content, pinned and aligned to 128 bytes; then call buffer_send(). No
 * unfinished command may use the buffer. Where the device shares memory this is the buffer itself. */
void *buffer_stage(struct worker *worker, struct buffer *buffer, struct error *err);
/* Queues the copy of the first `size` staged bytes. */
MUST_USE bool buffer_send(struct worker *worker, struct buffer *buffer, size_t size, struct error *err);
/* The same from other memory, which must last until the queue is through. Not for a device that shares memory. */
MUST_USE bool buffer_send_from(struct worker *worker, struct buffer *buffer, const void *source, size_t size,
                               struct error *err);
/* Waits for the queue and returns the buffer's first `size` bytes, valid until the buffer is next used. */
const void *buffer_fetch(struct worker *worker, struct buffer *buffer, size_t size, struct error *err);
/* Queues zeroing the first `size` bytes. */
MUST_USE bool buffer_zero(struct worker *worker, struct buffer *buffer, size_t size, struct error *err);

struct argument {
    const struct buffer *buffer;
    const void *value;
    size_t size;
};

/* clang-format off */
#define ARG_BUFFER(buffer_) { .buffer = (buffer_) } /* NULL passes a null pointer. */
#define ARG_VALUE(type, value_) { .value = &(type){ (type)(value_) }, .size = sizeof(type) }
#define ARG_STRUCT(object) { .value = &(object), .size = sizeof(object) }
/* clang-format on */

/* One kernel of one build of a source. Options come from a small fixed set, since each distinct string compiles once;
 * kernels/vendor.h lists what the device adds to them. */
struct kernel_name {
    const char *file; /* Under kernels/. Its `#include "path"` lines are resolved from there too. */
    const char *function;
    const char *options; /* Such as "-DBITS=8"; may be NULL. */
};

/* Queues `groups` work-groups of `group_size` work-items, in one dimension. The first use of a build compiles it. */
MUST_USE bool worker_launch(struct worker *worker, const struct kernel_name *name, size_t groups, size_t group_size,
                            const struct argument *arguments, size_t argument_count, struct error *err);

/* Compiles a build ahead of its first launch. */
MUST_USE bool worker_build(struct worker *worker, const struct kernel_name *name, struct error *err);

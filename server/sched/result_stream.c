/* A finished job's result, chunk by chunk, with the envelope that all kinds share around JSON. */
#include "base/text_out.h"
#include "sched/internal.h"

static void write_head(const struct task *task, struct bytes *out)
{
    bytes_append_text(out, "{\"kind\":");
    json_write_string(out, task->kind->name);
    bytes_append_text(out, ",\"scoring\":");
    if (task->kind->write_scoring)
        task->kind->write_scoring(task, out);
    else
        bytes_append_text(out, "null");
    bytes_append_text(out, ",\"results\":");
}

static void write_device(const char *name, const char *node, uint64_t shards, bool *is_first, struct bytes *out)
{
    if (!shards)
        return;
    bytes_append_text(out, *is_first ? "{\"name\":" : ",{\"name\":");
    json_write_string(out, name);
    bytes_append_text(out, ",\"node\":");
    json_write_string(out, node);
    bytes_append_text(out, ",\"shards\":");
    bytes_append_integer(out, (int64_t)shards);
    bytes_append_byte(out, '}');
    *is_first = false;
}

static void write_devices(const struct job *job, struct bytes *out)
{
    const struct scheduler *scheduler = job->scheduler;
    const struct contribution *remote = BYTES_ITEMS(&job->contributions, struct contribution);
    bool is_first = true;

    bytes_append_byte(out, '[');
    for (size_t i = 0; i < scheduler->executor_count; i++)
        write_device(scheduler->executors[i].device->name, scheduler->node, job->executors[i].shards, &is_first, out);
    for (size_t i = 0; i < BYTES_COUNT(&job->contributions, struct contribution); i++)
        write_device(remote[i].name, remote[i].node, remote[i].shards, &is_first, out);
    bytes_append_byte(out, ']');
}

static void write_tail(const struct job *job, struct bytes *out)
{
    const struct task *task = job->task;

    bytes_append_text(out, ",\"warnings\":");
    warnings_write_json(&task->warnings, out);
    bytes_append_text(out, ",\"stats\":{\"seconds\":");
    json_write_real(out, job->seconds, 6);
    bytes_printf(out, ",\"%s\":%.0f,\"gcups\":", task->kind->work_name, task->work);
    json_write_real(out, job->seconds > 0 ? task->work / job->seconds / 1e9 : 0, 6);
    bytes_append_text(out, ",\"devices\":");
    write_devices(job, out);
    if (task->kind->write_stats)
        task->kind->write_stats(task, job->state, out);
    bytes_append_text(out, "}}\n");
}

void result_stream_open(struct result_stream *stream, struct job *job, enum result_format format)
{
    *stream = (struct result_stream){ .job = job_retain(job), .format = format };
}

bool result_stream_next(struct result_stream *stream, struct error *err)
{
    const struct job *job = stream->job;
    const bool has_envelope = stream->format == FORMAT_JSON;
    struct bytes *chunk = &stream->chunk;

    chunk->size = 0;
    if (stream->is_done)
        return true;
    if (has_envelope && !stream->has_begun)
        write_head(job->task, chunk);
    stream->has_begun = true;
    while (!stream->cursor.is_done && !chunk->failed && chunk->size < RENDER_CHUNK_BYTES)
        job->task->kind->render(job->task, job->state, stream->format, &stream->cursor, chunk);
    stream->is_done = stream->cursor.is_done;
    if (has_envelope && stream->is_done)
        write_tail(job, chunk);
    return bytes_check(chunk, err);
}

void result_stream_close(struct result_stream *stream)
{
    job_release(stream->job);
    bytes_free(&stream->chunk);
    *stream = (struct result_stream){ 0 };
}

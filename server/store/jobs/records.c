#include "store/jobs/records.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/parts.h"

#define COLUMNS                                                                                                        \
    "id, owner, kind, state, created, started, finished, formats, warnings, error_code, error_message, "               \
    "error_pointer, runs_alone, request"

#define TAG_DIGITS 16

const char *const job_state_names[] = {
    [JOB_QUEUED] = "queued", [JOB_RUNNING] = "running",     [JOB_SUCCEEDED] = "succeeded",
    [JOB_FAILED] = "failed", [JOB_CANCELLED] = "cancelled", NULL,
};

void job_record_copy(struct job_record *to, const struct job_record *from)
{
    struct bytes warnings = to->warnings, request = to->request;

    warnings.size = request.size = 0;
    bytes_append(&warnings, from->warnings.data, from->warnings.size);
    bytes_append(&request, from->request.data, from->request.size);
    *to = *from;
    to->warnings = warnings;
    to->request = request;
}

void job_record_clear(struct job_record *record)
{
    bytes_free(&record->warnings);
    bytes_free(&record->request);
    *record = (struct job_record){ 0 };
}

uint64_t job_record_tag(const struct job_record *record)
{
    return MAX(strtoull(record->id + JOB_ID_LENGTH - TAG_DIGITS, NULL, 16), 1);
}

bool job_refuse_unknown(const char *id, struct error *err)
{
    return error_set(err, ERROR_NOT_FOUND, "there is no job \"%.64s\"; it may have been deleted or have expired", id);
}

/* Reading. */

static enum job_state state_named(const char *name)
{
    for (int state = 0; job_state_names[state]; state++)
        if (strcmp(job_state_names[state], name) == 0)
            return (enum job_state)state;
    return JOB_FAILED;
}

static enum error_code code_named(const char *name)
{
    int code = ERROR_NONE;

    while (code < ERROR_INTERNAL && strcmp(error_code_name((enum error_code)code), name) != 0)
        code++;
    return (enum error_code)code;
}

static bool read_record(void *context, struct sql_row *row, struct error *err)
{
    struct job_record *record = context;

    row_copy_text(row, record->id, sizeof record->id);
    row_copy_text(row, record->owner, sizeof record->owner);
    row_copy_text(row, record->kind, sizeof record->kind);
    record->state = state_named(row_text(row));
    record->progress = record->state == JOB_SUCCEEDED;
    record->created = row_integer(row);
    record->started = row_integer(row);
    record->finished = row_integer(row);
    record->formats = (unsigned)row_integer(row);
    record->warnings.size = 0;
    bytes_append_text(&record->warnings, row_text(row));
    record->error.code = code_named(row_text(row));
    row_copy_text(row, record->error.message, sizeof record->error.message);
    row_copy_text(row, record->error.pointer, sizeof record->error.pointer);
    record->runs_alone = row_integer(row);
    record->request.size = 0;
    bytes_append_text(&record->request, row_text(row));
    return bytes_check(&record->warnings, err) && bytes_check(&record->request, err);
}

bool job_records_get(struct store *store, const char *id, const char *owner, struct job_record *record,
                     struct error *err)
{
    record->id[0] = 0;
    return database_query(store->database, "SELECT " COLUMNS " FROM jobs WHERE id = ? AND owner = ?",
                          SQL_VALUES(sql_text(id), sql_text(owner)), read_record, record, err) &&
           (record->id[0] || job_refuse_unknown(id, err));
}

struct visit {
    job_visitor *visit;
    void *context;
    struct job_record record;
    bool has_had_enough;
};

static bool visit_row(void *context, struct sql_row *row, struct error *err)
{
    struct visit *visit = context;

    if (!read_record(&visit->record, row, err))
        return false;
    visit->has_had_enough = !visit->visit(visit->context, &visit->record);
    return !visit->has_had_enough;
}

static bool visit_rows(struct store *store, const char *sql, const struct sql_value *values, struct visit visit,
                       struct error *err)
{
    const bool ok = database_query(store->database, sql, values, visit_row, &visit, err) || visit.has_had_enough;

    job_record_clear(&visit.record);
    return ok;
}

bool job_records_visit(struct store *store, const struct job_filter *filter, job_visitor *visit, void *context,
                       struct error *err)
{
    const char *state = filter->state ? job_state_names[*filter->state] : NULL;

    return visit_rows(store,
                      "SELECT " COLUMNS " FROM jobs WHERE owner = ? AND (created, id) < (?, ?)"
                      " AND state = coalesce(?, state) ORDER BY created DESC, id DESC",
                      SQL_VALUES(sql_text(filter->owner), sql_integer(filter->last_created), sql_text(filter->last_id),
                                 sql_text(state)),
                      (struct visit){ .visit = visit, .context = context }, err);
}

bool job_records_visit_unfinished(struct store *store, job_visitor *visit, void *context, struct error *err)
{
    return visit_rows(store, "SELECT " COLUMNS " FROM jobs WHERE finished IS NULL ORDER BY number", NULL,
                      (struct visit){ .visit = visit, .context = context }, err);
}

/* Adding. */

bool job_records_find_repeat(const struct saved_request *saved, const char *owner, const char *idempotency_key,
                             struct job_record *earlier, struct error *err)
{
    struct database *database = saved->store->database;
    int64_t is_same = 1;

    if (!idempotency_key)
        return true;
    if (!database_query(database, "SELECT " COLUMNS " FROM jobs WHERE owner = ? AND idempotency_key = ?",
                        SQL_VALUES(sql_text(owner), sql_text(idempotency_key)), read_record, earlier, err) ||
        !database_integer(database, "SELECT fingerprint = ? FROM jobs WHERE id = ?",
                          SQL_VALUES(sql_text(saved->fingerprint), sql_text(earlier->id)), &is_same, err))
        return false;
    return is_same || error_set(err, ERROR_CONFLICT,
                                "this Idempotency-Key came with a different request, now job %s; a new request needs a "
                                "new key",
                                earlier->id);
}

struct addition {
    const struct saved_request *saved;
    const struct job_record *record;
    const char *idempotency_key;
    struct job_record *earlier;
    struct document_draft request;
};

static bool insert_job(void *context, struct error *err)
{
    const struct addition *addition = context;
    const struct saved_request *saved = addition->saved;
    const struct job_record *record = addition->record;
    struct database *database = saved->store->database;
    int64_t number = 0;

    if (!job_records_find_repeat(saved, record->owner, addition->idempotency_key, addition->earlier, err))
        return false;
    if (addition->earlier->id[0])
        return true;
    if (!database_integer(
            database,
            "INSERT INTO jobs (id, owner, kind, state, created, formats, warnings, idempotency_key,"
            " fingerprint, request) VALUES (?, ?, ?, 'queued', ?, ?, CAST(? AS TEXT), ?, ?, CAST(? AS TEXT))"
            " RETURNING number",
            SQL_VALUES(sql_text(record->id), sql_text(record->owner), sql_text(record->kind),
                       sql_integer(record->created), sql_integer(record->formats),
                       sql_blob(record->warnings.data, record->warnings.size), sql_text(addition->idempotency_key),
                       sql_text(saved->fingerprint), sql_blob(record->request.data, record->request.size)),
            &number, err))
        return false;
    for (size_t i = 0; i < saved->input_count; i++)
        if (!database_run(
                database, "INSERT INTO job_inputs VALUES (?, ?, ?)",
                SQL_VALUES(sql_integer(number), sql_text(saved->inputs[i].field), sql_text(saved->inputs[i].key.text)),
                err))
            return false;
    return document_record(&addition->request, number, err);
}

bool job_records_add(struct saved_request *saved, const struct job_record *record, const char *idempotency_key,
                     struct job_record *earlier, struct error *err)
{
    struct addition addition = { saved, record, idempotency_key, earlier,
                                 document_begin(saved->store, REQUEST_DOCUMENT) };
    const bool ok = document_append(&addition.request, saved->fields.data, saved->fields.size, err) &&
                    document_publish(&addition.request, err) &&
                    database_transact(saved->store->database, insert_job, &addition, err);

    addition.request.is_kept = ok && !earlier->id[0];
    if (addition.request.is_kept)
        saved->input_count = 0; /* The holds now stand for the rows. */
    document_end(&addition.request);
    return ok;
}

/* Changing and deleting. */

/* One transaction, and the files that it leaves without a row. These go after the commit. */
struct change {
    struct store *store;
    bool (*body)(struct change *change, struct error *err);
    struct bytes keys, files; /* The names of the files each end in a NUL. */

    const struct job_record *record;
    struct document_draft *results;
    size_t result_count;
    int64_t number; /* Of the job that was changed, or 0. */
    const char *id;
    int64_t ended_before;
};

static bool note_file(void *context, struct sql_row *row, struct error *err)
{
    const char *file = row_text(row);

    if (file[0])
        bytes_append(context, file, strlen(file) + 1);
    return bytes_check(context, err);
}

static bool run_body(void *context, struct error *err)
{
    struct change *change = context;

    change->keys.size = change->files.size = 0;
    change->number = 0;
    return change->body(change, err);
}

static bool commit(struct change *change, struct error *err)
{
    struct store *store = change->store;
    /* The reserve is for ending and deleting jobs, not for their results. */
    const bool ok = change->result_count ? database_transact(store->database, run_body, change, err)
                                         : store_transact_urgently(store, run_body, change, err);

    if (ok) {
        store_let_go_of_keys(store, &change->keys);
        for (size_t at = 0; at < change->files.size; at += strlen((char *)change->files.data + at) + 1)
            unlinkat(store->documents, (char *)change->files.data + at, 0);
        for (size_t i = 0; i < change->result_count; i++)
            change->results[i].is_kept = change->number != 0;
        store_restore_reserve(store);
    }
    bytes_free(&change->keys);
    bytes_free(&change->files);
    return ok;
}

static bool record_results(struct change *change, struct error *err)
{
    for (size_t i = 0; change->number && i < change->result_count; i++)
        if (!document_record(&change->results[i], change->number, err))
            return false;
    return true;
}

static bool drop_request(struct change *change, struct error *err)
{
    struct database *database = change->store->database;
    const struct sql_value *job = SQL_VALUES(sql_integer(change->number));

    return database_query(database, "DELETE FROM job_inputs WHERE job = ? RETURNING key", job, row_append_key,
                          &change->keys, err) &&
           database_query(database,
                          "DELETE FROM job_documents WHERE job = ? AND name = '" REQUEST_DOCUMENT "' RETURNING file",
                          job, note_file, &change->files, err);
}

static bool end_job(struct change *change, struct error *err)
{
    const struct job_record *record = change->record;
    const bool has_failed = record->state == JOB_FAILED;

    return database_integer(change->store->database,
                            "UPDATE jobs SET state = ?, started = nullif(?, 0), finished = ?, error_code = ?,"
                            " error_message = ?, error_pointer = ?, formats = ?,"
                            " warnings = coalesce(CAST(? AS TEXT), warnings) WHERE id = ? AND finished IS NULL"
                            " RETURNING number",
                            SQL_VALUES(sql_text(job_state_names[record->state]), sql_integer(record->started),
                                       sql_integer(record->finished),
                                       sql_text(has_failed ? error_code_name(record->error.code) : NULL),
                                       sql_text(has_failed ? record->error.message : NULL),
                                       sql_text(has_failed ? record->error.pointer : NULL),
                                       sql_integer(record->formats),
                                       sql_blob(record->warnings.data, record->warnings.size), sql_text(record->id)),
                            &change->number, err) &&
           record_results(change, err) && drop_request(change, err);
}

bool job_records_end(struct store *store, struct job_record *record, struct document_draft *results,
                     size_t result_count, struct error *err)
{
    struct change change = {
        .store = store, .body = end_job, .record = record, .results = results, .result_count = result_count
    };

    record->finished = MAX(wall_clock_milliseconds(), MAX(record->created, record->started));
    if (!commit(&change, err))
        return false;
    if (change.number) {
        record->progress = record->state == JOB_SUCCEEDED;
        return true;
    }
    const struct job_record asked = *record;
    record->state = JOB_CANCELLED;
    return database_query(store->database, "SELECT " COLUMNS " FROM jobs WHERE id = ?", SQL_VALUES(sql_text(asked.id)),
                          read_record, record, err);
}

static bool add_result(struct change *change, struct error *err)
{
    int64_t stored = 0;

    return database_integer(change->store->database,
                            "SELECT number FROM jobs WHERE id = ?"
                            " AND NOT EXISTS (SELECT 1 FROM job_documents WHERE job = number AND name = ?)",
                            SQL_VALUES(sql_text(change->record->id), sql_text(change->results->name)), &change->number,
                            err) &&
           record_results(change, err) &&
           database_integer(change->store->database,
                            "SELECT count(*) FROM job_documents WHERE job = ? AND name != '" REQUEST_DOCUMENT "'",
                            SQL_VALUES(sql_integer(change->number)), &stored, err) &&
           (stored < __builtin_popcount(change->record->formats) || drop_request(change, err));
}

bool job_records_add_result(struct store *store, const struct job_record *record, struct document_draft *result,
                            struct error *err)
{
    return commit(
        &(struct change){ .store = store, .body = add_result, .record = record, .results = result, .result_count = 1 },
        err);
}

#define DOOMED_JOBS "(SELECT number FROM jobs WHERE id = ? OR finished < ?)"

static bool delete_jobs(struct change *change, struct error *err)
{
    struct database *database = change->store->database;
    const struct sql_value *which = SQL_VALUES(sql_text(change->id), sql_integer(change->ended_before));

    return database_query(database, "SELECT key FROM job_inputs WHERE job IN " DOOMED_JOBS, which, row_append_key,
                          &change->keys, err) &&
           database_query(database, "SELECT file FROM job_documents WHERE job IN " DOOMED_JOBS, which, note_file,
                          &change->files, err) &&
           database_run(database, "DELETE FROM jobs WHERE number IN " DOOMED_JOBS, which, err);
}

bool job_records_delete(struct store *store, const char *id, struct error *err)
{
    return commit(&(struct change){ .store = store, .body = delete_jobs, .id = id }, err);
}

bool job_records_expire(struct store *store, int64_t ended_before, struct error *err)
{
    set_cache_expire(store);
    return commit(&(struct change){ .store = store, .body = delete_jobs, .ended_before = ended_before }, err);
}

/* Crashes. */

struct crash {
    struct store *store;
    char tag[TAG_DIGITS + 1];
    struct job_record culprit; /* If it has had its last try. */
};

static bool count_crash(void *context, struct error *err)
{
    struct crash *crash = context;
    struct database *database = crash->store->database;

    return database_run(database,
                        "UPDATE jobs SET runs_alone = 1, crashes = crashes + (id LIKE '%' || ?) WHERE finished IS NULL",
                        SQL_VALUES(sql_text(crash->tag)), err) &&
           database_query(database, "SELECT " COLUMNS " FROM jobs WHERE finished IS NULL AND crashes >= ?",
                          SQL_VALUES(sql_integer(JOB_MOST_CRASHES)), read_record, &crash->culprit, err);
}

bool job_records_note_crash(struct store *store, uint64_t tag, struct error *err)
{
    struct crash crash = { .store = store };

    snprintf(crash.tag, sizeof crash.tag, "%016" PRIx64, tag);
    bool ok = store_transact_urgently(store, count_crash, &crash, err);
    if (ok && crash.culprit.id[0]) {
        crash.culprit.state = JOB_FAILED;
        error_fill(&crash.culprit.error, ERROR_INTERNAL, "",
                   "the server crashed %d times while running this job, so it is not tried again", JOB_MOST_CRASHES);
        ok = job_records_end(store, &crash.culprit, NULL, 0, err);
    }
    job_record_clear(&crash.culprit);
    return ok;
}

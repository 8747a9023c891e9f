/* VCF 4.2: the targets are the reference, and each query is a haploid sample. */
#include <inttypes.h>
#include <stdlib.h>

#include "report/calls.h"
#include "report/sam_names.h"
#include "report/warning_lines.h"
#include "report/writer.h"

#define BATCH_BYTES ((size_t)24 << 20)

struct sample {
    uint64_t run_end; /* The place where its latest run of the reference's letters ends. */
    uint32_t allele;  /* In the record being written; 0 for none of its ALT. */
};

struct vcf_state {
    struct call_batch batch;
    size_t next_call;
    struct sample samples[];
};

static const char *refuse(const struct report *report)
{
    if (!report_is_translated(report) && report->scoring->alphabet != SEQUENCE_DNA)
        return "is for DNA";
    return writer_needs_letters(report);
}

/* A record that started with # would be a header line. No other name ends in ~0. */
static void mend_name(size_t start, struct bytes *out)
{
    if (!out->failed && out->data[start] == '#') {
        out->data[start] = '_';
        bytes_append_text(out, "~0");
    }
}

static void write_contig(const char *name, uint64_t length, struct bytes *out)
{
    bytes_append_text(out, "##contig=<ID=");
    bytes_append_text(out, name);
    mend_name(out->size - strlen(name), out);
    bytes_printf(out, ",length=%" PRIu64 ">\n", length);
}

static bool write_header(struct writing *writing, struct bytes *out)
{
    const struct sequence_set *queries = writing->report->queries;

    if (!writing->place) {
        bytes_append_text(out, "##fileformat=VCFv4.2\n##source=alignd " ALIGND_VERSION "\n");
        warnings_write_lines(writing->warnings, "##alignd_warning=", "\n", out);
    }
    if (!report_list_references(writing->report, &writing->place, write_contig, out))
        return false;
    bytes_append_text(out, "##FORMAT=<ID=GT,Number=1,Type=String,Description=\"Genotype\">\n"
                           "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT");
    for (uint64_t i = 0; i < queries->count; i++) {
        bytes_append_byte(out, '\t');
        sam_write_reference_name(queries, i, out);
    }
    bytes_append_byte(out, '\n');
    return true;
}

/* Writes the variants that share the next call's place and reference letters. */
static void write_record(const struct report *report, struct vcf_state *state, struct bytes *out)
{
    const struct call_batch *batch = &state->batch;
    const struct call *calls = BYTES_ITEMS(&batch->calls, struct call), *first = calls + state->next_call,
                      *call = first;
    const size_t start = out->size;

    report_write_reference_name(report, (uint32_t)(first->place >> 32), out);
    mend_name(start, out);
    bytes_printf(out, "\t%" PRIu64 "\t.\t", (first->place & UINT32_MAX) + 1);
    bytes_append(out, batch->letters.data + first->letters, first->length);
    for (uint32_t alleles = 0; call < calls + BYTES_COUNT(&batch->calls, struct call) && call->place == first->place &&
                               call->length == first->length;
         call++) {
        if (!alleles || call_compare_alleles(batch, call - 1, call)) {
            bytes_append_byte(out, alleles++ ? ',' : '\t');
            bytes_append(out, batch->letters.data + call->letters + call->length, call->query_length);
        }
        state->samples[call->query].allele = alleles;
    }
    state->next_call = (size_t)(call - calls);
    bytes_append_text(out, "\t.\t.\t.\tGT");
    for (struct sample *sample = state->samples; sample < state->samples + report->queries->count; sample++) {
        bytes_append_text(out, sample->allele ? "\t" : sample->run_end >= first->place + first->length ? "\t0" : "\t.");
        if (sample->allele)
            bytes_append_integer(out, sample->allele);
        sample->allele = 0;
    }
    bytes_append_byte(out, '\n');
}

static struct vcf_state *create_state(const struct report *report)
{
    struct error err;
    struct vcf_state *state = allocate(1, sizeof *state + report->queries->count * sizeof *state->samples, &err);

    if (state)
        state->batch = (struct call_batch){ .report = report, .most_bytes = BATCH_BYTES };
    return state;
}

static bool write_records(struct writing *writing, struct bytes *out)
{
    struct vcf_state *state = writing->own ? writing->own : (writing->own = create_state(writing->report));

    out->failed |= !state;
    while (state && out->size < RENDER_CHUNK_BYTES && !out->failed) {
        if (state->next_call == BYTES_COUNT(&state->batch.calls, struct call)) {
            if (state->batch.end == UINT64_MAX)
                return true;
            out->failed |= !call_batch_next(&state->batch);
            state->next_call = 0;
            continue;
        }
        const struct call *call = BYTES_ITEMS(&state->batch.calls, struct call) + state->next_call;
        if (call->query_length) {
            write_record(writing->report, state, out);
        } else {
            state->samples[call->query].run_end = call->place + call->length;
            state->next_call++;
        }
    }
    return false;
}

static void clear(struct writing *writing)
{
    struct vcf_state *state = writing->own;

    call_batch_free(&state->batch);
    free(state);
}

const struct writer vcf_writer = { .refuse = refuse,
                                   .lists_references = true,
                                   .most_own_bytes = 3 * BATCH_BYTES,
                                   .begin = write_header,
                                   .end = write_records,
                                   .clear = clear };

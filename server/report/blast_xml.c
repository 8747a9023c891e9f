/* BLAST's -outfmt 5. Some of its readers go by lines, so each element has its own, as in BLAST+. */
#include <ctype.h>
#include <math.h>

#include "base/put_text.h"
#include "base/text_out.h"
#include "report/blast.h"
#include "report/warning_lines.h"
#include "report/writer.h"

static void write_tag(const char *before, const char *name, const char *after, struct bytes *out)
{
    bytes_append_text(out, before);
    bytes_append_text(out, name);
    bytes_append_text(out, after);
}

/* An element whose content `statement` appends. */
#define ELEMENT(indent, name, statement)                                                                               \
    (write_tag(indent "<", name, ">", out), statement, write_tag("</", name, ">\n", out))
#define TEXT(indent, name, text) ELEMENT(indent, name, xml_write_text(out, text))
#define NUMBER(indent, name, value) ELEMENT(indent, name, bytes_append_integer(out, (int64_t)(value)))
#define REAL(indent, name, value) ELEMENT(indent, name, bytes_printf(out, "%g", value))
/* Readers take these as whole numbers. */
#define SCORE(indent, name, scaled) NUMBER(indent, name, llround((double)(scaled) / scoring->scale))

static void write_definition(const struct named_sequence *sequence, struct bytes *out)
{
    xml_write_text(out, sequence->id);
    bytes_append_text(out, *description_of(sequence) ? " " : "");
    xml_write_text(out, description_of(sequence));
}

static void write_database(const struct report *report, struct bytes *out)
{
    for (size_t i = 0; i < report->dataset_count; i++) {
        bytes_append_text(out, i ? " " : "");
        xml_write_text(out, report->datasets[i].name);
    }
}

static void write_parameters(const struct report *report, struct bytes *out)
{
    const struct scoring *scoring = report->scoring;

    bytes_append_text(out, "  <BlastOutput_param>\n    <Parameters>\n");
    if (scoring->matrix_name)
        TEXT("      ", "Parameters_matrix", scoring->matrix_name);
    REAL("      ", "Parameters_expect", report->max_evalue > 0 ? MIN(report->max_evalue, 1e300) : 1e300);
    if (!scoring->matrix_name) {
        SCORE("      ", "Parameters_sc-match", scoring->match);
        SCORE("      ", "Parameters_sc-mismatch", scoring->mismatch);
    }
    /* BLAST charges a gap's first letter both costs. */
    SCORE("      ", "Parameters_gap-open", scoring->gap_open - scoring->gap_extend);
    SCORE("      ", "Parameters_gap-extend", scoring->gap_extend);
    TEXT("      ", "Parameters_filter", "F");
    bytes_append_text(out, "    </Parameters>\n  </BlastOutput_param>\n");
}

/* A comment cannot hold two hyphens in a row, and readers that go by lines would take a bracket for a tag. */
static void write_warnings(const struct warnings *warnings, struct bytes *out)
{
    struct bytes lines = { 0 };

    warnings_write_lines(warnings, "Warning: ", " \n", &lines);
    for (size_t i = 0; i < lines.size; i++) {
        const uint8_t byte = lines.data[i];

        if (!i || lines.data[i - 1] == '\n')
            bytes_append_text(out, "  <!-- ");
        if (byte == '\n')
            bytes_append_text(out, "-->\n");
        else if (byte == '<' || byte == '>' || (byte == '-' && lines.data[i + 1] == '-'))
            bytes_printf(out, "\\x%02x", byte);
        else
            bytes_append_byte(out, byte);
    }
    out->failed |= lines.failed;
    bytes_free(&lines);
}

static bool write_header(struct writing *writing, struct bytes *out)
{
    const struct report *report = writing->report;
    const struct named_sequence query = named_sequence_of(report->queries, 0);
    char capitals[sizeof "tblastx"] = "";

    for (size_t i = 0; blast_program(report)[i]; i++)
        capitals[i] = (char)toupper(blast_program(report)[i]);
    bytes_append_text(out, "<?xml version=\"1.0\"?>\n<!DOCTYPE BlastOutput PUBLIC \"-//NCBI//NCBI BlastOutput/EN\" "
                           "\"http://www.ncbi.nlm.nih.gov/dtd/NCBI_BlastOutput.dtd\">\n<BlastOutput>\n");
    TEXT("  ", "BlastOutput_program", blast_program(report));
    ELEMENT("  ", "BlastOutput_version", bytes_printf(out, "%s " BLAST_VERSION, capitals));
    TEXT("  ", "BlastOutput_reference", BLAST_REFERENCE);
    ELEMENT("  ", "BlastOutput_db", write_database(report, out));
    TEXT("  ", "BlastOutput_query-ID", "Query_1");
    ELEMENT("  ", "BlastOutput_query-def", write_definition(&query, out));
    NUMBER("  ", "BlastOutput_query-len", query.length);
    write_parameters(report, out);
    write_warnings(writing->warnings, out);
    bytes_append_text(out, "<BlastOutput_iterations>\n");
    return true;
}

/* The writing's `place` counts the query's targets. */
static void begin_query(struct writing *writing, struct bytes *out)
{
    const uint32_t index = writing->reader.group.query;
    const struct named_sequence query = named_sequence_of(writing->report->queries, index);

    writing->place = 0;
    bytes_append_text(out, "<Iteration>\n");
    NUMBER("  ", "Iteration_iter-num", index + 1);
    ELEMENT("  ", "Iteration_query-ID", bytes_printf(out, "Query_%u", index + 1));
    ELEMENT("  ", "Iteration_query-def", write_definition(&query, out));
    NUMBER("  ", "Iteration_query-len", query.length);
    bytes_append_text(out, "<Iteration_hits>\n");
}

static void begin_target(struct writing *writing, const struct row *row, struct bytes *out)
{
    struct bytes accession = { 0 };

    /* Here, unlike in the table, BLAST+ gives a general id's tag without its database. */
    if (strncmp(row->target.id, "gnl|", strlen("gnl|")) == 0)
        bytes_append_text(&accession, strrchr(row->target.id, '|') + 1);
    else
        blast_write_accession(row->target.id, false, &accession);
    bytes_append_text(out, "<Hit>\n");
    NUMBER("  ", "Hit_num", ++writing->place);
    /* Readers refuse an id twice, unless it comes as in a database whose ids BLAST+ has not parsed. */
    if (writing->repeats_id) {
        ELEMENT("  ", "Hit_id", bytes_printf(out, "gnl|BL_ORD_ID|%u", row->hit->alignment.target_index));
        ELEMENT("  ", "Hit_def", write_definition(&row->target, out));
    } else {
        TEXT("  ", "Hit_id", row->target.id);
        TEXT("  ", "Hit_def", *description_of(&row->target) ? description_of(&row->target) : "No definition line");
    }
    TEXT("  ", "Hit_accession", bytes_text(&accession));
    NUMBER("  ", "Hit_len", row->target.length);
    bytes_append_text(out, "  <Hit_hsps>\n");
    out->failed |= accession.failed;
    bytes_free(&accession);
}

static void write_evalue(double evalue, struct bytes *out)
{
    char *at = text_reserve(out, NUMBER_TEXT_BYTES);

    if (at)
        text_commit(out, put_scientific(at, evalue, 3));
}

static void write_row(struct writing *writing, struct row *row, struct bytes *out)
{
    const struct scoring *scoring = row->report->scoring;
    /* Unlike the table, the XML has a translated side's range from low to high. */
    const struct positions query = row_query_positions(row);
    const struct positions target = row->hit->target_frame ? row_target_positions(row) : blast_target_range(row);

    if (!writing->sibling_index)
        begin_target(writing, row, out);
    bytes_append_text(out, "    <Hsp>\n");
    NUMBER("      ", "Hsp_num", writing->sibling_index + 1);
    ELEMENT("      ", "Hsp_bit-score", bytes_append_thousandths(out, llround(row->hit->bits * 1000)));
    SCORE("      ", "Hsp_score", row->hit->alignment.score);
    ELEMENT("      ", "Hsp_evalue", write_evalue(row->hit->evalue, out));
    NUMBER("      ", "Hsp_query-from", query.start);
    NUMBER("      ", "Hsp_query-to", query.end);
    NUMBER("      ", "Hsp_hit-from", target.start);
    NUMBER("      ", "Hsp_hit-to", target.end);
    NUMBER("      ", "Hsp_query-frame", blast_query_frame(row));
    NUMBER("      ", "Hsp_hit-frame", blast_target_frame(row));
    NUMBER("      ", "Hsp_identity", row->counts.identities);
    NUMBER("      ", "Hsp_positive", row_positives(row));
    NUMBER("      ", "Hsp_gaps", row->counts.gaps);
    NUMBER("      ", "Hsp_align-len", row->counts.length);
    ELEMENT("      ", "Hsp_qseq", blast_write_line(row, LINE_QUERY, out));
    ELEMENT("      ", "Hsp_hseq", blast_write_line(row, LINE_TARGET, out));
    ELEMENT("      ", "Hsp_midline", blast_write_line(row, LINE_MIDDLE, out));
    bytes_append_text(out, "    </Hsp>\n");
    if (writing->sibling_index + 1 == writing->sibling_count)
        bytes_append_text(out, "  </Hit_hsps>\n</Hit>\n");
}

/* A 0 is BLAST's own way to leave out the three that have no counterpart here. */
static void end_query(struct writing *writing, struct bytes *out)
{
    const struct target_summary targets = report_target_summary(writing->report);

    bytes_append_text(out, "</Iteration_hits>\n  <Iteration_stat>\n    <Statistics>\n");
    NUMBER("      ", "Statistics_db-num", targets.count);
    NUMBER("      ", "Statistics_db-len", targets.letters);
    NUMBER("      ", "Statistics_hsp-len", 0);
    NUMBER("      ", "Statistics_eff-space", 0);
    REAL("      ", "Statistics_kappa", writing->report->k);
    REAL("      ", "Statistics_lambda", writing->report->lambda);
    NUMBER("      ", "Statistics_entropy", 0);
    bytes_append_text(out, "    </Statistics>\n  </Iteration_stat>\n");
    if (!writing->query_rows)
        TEXT("  ", "Iteration_message", "No hits found");
    bytes_append_text(out, "</Iteration>\n");
}

static bool write_footer(struct writing *writing, struct bytes *out)
{
    (void)writing;
    bytes_append_text(out, "</BlastOutput_iterations>\n</BlastOutput>\n");
    return true;
}

const struct writer blast_xml_writer = { .refuse = blast_refuse,
                                         .skips_empty = true,
                                         .groups_by_target = true,
                                         .wants_significance = true,
                                         .begin = write_header,
                                         .begin_query = begin_query,
                                         .write_row = write_row,
                                         .end_query = end_query,
                                         .end = write_footer };

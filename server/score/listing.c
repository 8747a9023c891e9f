#include "score/listing.h"

#include "score/matrix.h"
#include "score/scoring.h"

static void write_matrix(const struct matrix *matrix, struct bytes *out)
{
    bytes_printf(out, "{\"name\":\"%s\",\"alphabet\":\"%s\",\"letters\":\"%s\",\"scores\":[", matrix->name,
                 matrix->alphabet == SEQUENCE_DNA ? "dna" : "protein", matrix->letters);
    for (const char *row = matrix->letters; *row; row++) {
        for (const char *column = matrix->letters; *column; column++) {
            bytes_append_byte(out, column == matrix->letters ? '[' : ',');
            bytes_append_thousandths(out, matrix->thousandths[letter_code(*row)][letter_code(*column)]);
        }
        bytes_append_text(out, row[1] ? "]," : "]");
    }
    bytes_append_text(out, "]}");
}

static void write_preset_side(size_t index, enum sequence_type alphabet, struct bytes *out)
{
    const struct scoring_terms terms = preset_terms(index, alphabet);
    struct scoring scoring;

    scoring_build(&scoring, alphabet, &terms);
    scoring_write_json(&scoring, out);
}

void catalogue_write_json(struct bytes *out)
{
    for (size_t i = 0; matrix_at(i); i++) {
        bytes_append_text(out, i ? "," : "{\"matrices\":[");
        write_matrix(matrix_at(i), out);
    }
    for (size_t i = 0; preset_names[i]; i++) {
        bytes_printf(out, "%s{\"name\":\"%s\",\"protein\":", i ? "," : "],\"presets\":[", preset_names[i]);
        write_preset_side(i, SEQUENCE_PROTEIN, out);
        bytes_append_text(out, ",\"dna\":");
        write_preset_side(i, SEQUENCE_DNA, out);
        bytes_append_byte(out, '}');
    }
    bytes_append_text(out, "]}");
}

/* Matrix text: any bytes give a clear error, or a matrix whose values survive scaling exactly. */
#include "score/matrix.h"
#include "score/scoring.h"
#include "tests/fuzz/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct scoring scoring;
    struct matrix matrix;
    struct error err;

    if (!matrix_parse((struct text_view){ data, size }, &matrix, &err)) {
        require_clear_refusal(&err);
        return 0;
    }
    REQUIRE(strlen(matrix.letters) == (size_t)__builtin_popcount(matrix.codes));
    scoring_build(&scoring, matrix.alphabet, &(struct scoring_terms){ .matrix = &matrix, .gap_open = 1000 });
    REQUIRE(scoring.scale >= 1 && 1000 % scoring.scale == 0 && scoring.worst <= scoring.best);

    const uint32_t own = matrix.codes & scoring.letter_codes & ~(matrix.alphabet == SEQUENCE_DNA ? LETTER_BIT('U') : 0);
    for (uint8_t row = 0; row < LETTER_CODES; row++)
        for (uint8_t column = 0; column < LETTER_CODES; column++)
            if (own & CODE_BIT(row) && own & CODE_BIT(column))
                REQUIRE(scoring_thousandths(&scoring, scoring.substitution[row][column]) ==
                        matrix.thousandths[row][column]);
    return 0;
}

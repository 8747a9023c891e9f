/* Which sides are DNA and which protein. */
#include <stdio.h>
#include <stdlib.h>

#include "kinds/alignment/alphabet.h"
#include "seqio/reader.h"
#include "tests/support/random.h"
#include "tests/support/testing.h"

#define GENE "ATGGCGTACGTTAGCCGATTACAGGCTTAACG"
#define PROTEIN "MKVLAAGIVGLLLAQWERT"
#define LINKER "GGGGSGGGGSGGGGSGGGGSGGGGSGGGGSGGGGSGGGGSGGGGSGGGGSGGGGSGGGGS"
#define POLY_GA "GAGAGAGAGAGAGAGAGAGAGAGA"

/* "dna:" or "protein:" before the letters makes a dataset. */
static struct sequence_set *side_of(const char *text)
{
    const char *colon = strchr(text, ':'), *letters = colon ? colon + 1 : text;
    const struct read_options options = { .as = !colon ? READ_DETECT : *text == 'd' ? READ_DNA : READ_PROTEIN };
    struct error err;
    struct sequence_set *set = sequence_set_read(letters, strlen(letters), &options, &err);

    EXPECT_OK(set, err);
    set->is_dataset = colon != NULL;
    return set;
}

/* A NULL query stands for a kind that has only a target. */
struct alphabet_case {
    const char *query, *target, *wanted, *alphabet, *matrix;
    enum translated_sides translated;
};

static void expect_choice(const struct alphabet_case *test)
{
    static const char *const names[] = { [SEQUENCE_DNA] = "dna", [SEQUENCE_PROTEIN] = "protein" };
    const struct sequence_set *const sets[SIDES] = { test->query ? side_of(test->query) : NULL, side_of(test->target) };
    json_t *fields = json_pack("{ss*}", "alphabet", test->alphabet);
    struct warnings warnings = { 0 };
    struct alphabet_choice choice;
    struct error err;
    char outcome[700];

    if (!test->query && alphabet_choose_for_target(fields, sets[1], &choice.scoring, &err))
        snprintf(outcome, sizeof outcome, "<%s>", names[choice.scoring]);
    else if (test->query && alphabet_choose(fields, test->matrix ? matrix_find(test->matrix) : NULL, sets,
                                            test->translated, &choice, &warnings, &err))
        snprintf(outcome, sizeof outcome, "<%s %s as %s%s>", names[choice.sides[0]], names[choice.sides[1]],
                 names[choice.scoring], warnings.count ? ", warned" : "");
    else
        snprintf(outcome, sizeof outcome, "%s: %s", err.pointer, err.message);
    EXPECT(strstr(outcome, test->wanted), "%s against %s\nwanted %s\ngot %s", test->query ? test->query : "nothing",
           test->target, test->wanted, outcome);
    warnings_free(&warnings);
    json_decref(fields);
    sequence_set_release(sets[0]);
    sequence_set_release(sets[1]);
}

#define DNA .wanted = "<dna dna as dna>"
#define PROTEINS .wanted = "<protein protein as protein>"
#define AMBIGUOUS .wanted = "could be DNA or protein; set alphabet"

static const struct alphabet_case cases[] = {
    /* Real DNA. */
    { GENE, GENE "XXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXX" GENE, DNA },
    { "GCIGGIGCIGGIACIGG", GENE, DNA },
    { "GGNGAYTAYYTNGCNGARAA", "GTGYCAGCMGCCGCGGTAA", DNA },
    { "RYSWKMBDHVRYSWKMBDHV", GENE, DNA },
    { "NNKNNKNNK", "dna:" GENE, DNA },
    { "augcgu", "GAUUACA", DNA },
    { "AAAAAAAAAAAAAAAAAAAAAAAA", GENE, DNA },
    { NULL, ">a\n" GENE "\n>panel\nRYSWKMBDHVRYSW", .wanted = "<dna>" },
    { NULL, "ACGTXXXXACGT", .wanted = "<dna>" },
    /* Short peptides. */
    { "MKVAAGIVG", PROTEIN, PROTEINS },
    { "HHHHHH", "MGSSHHHHHHSSG", PROTEINS },
    { "RGDS", "GRGDSR", PROTEINS },
    { "CASSGTGNTGY", "protein:" PROTEIN, PROTEINS },
    { LINKER, PROTEIN, PROTEINS },
    { NULL, LINKER, .wanted = "<protein>" },
    { "GATTACA", PROTEIN, .wanted = "<protein protein as protein, warned>" },
    { "GATTACA", PROTEIN, PROTEINS, .alphabet = "protein" },
    { "GATTACA", "CAT", PROTEINS, .matrix = "PAM30" },
    /* Neither. */
    { "MKVAAGIVG", GENE, AMBIGUOUS },
    { "MKVAAGIVG", GENE, DNA, .alphabet = "dna" },
    { POLY_GA, PROTEIN, AMBIGUOUS, .translated = TRANSLATE_AUTO },
    { "RYRYAC", "RYAC", AMBIGUOUS },
    { NULL, "CCWGGRYAC", AMBIGUOUS },
    { GENE, GENE "E" GENE, .wanted = "/target: target: record 1 (sequence1), letter 33: \"E\" is no IUPAC" },
    { NULL, GENE "*", .wanted = "set alphabet to protein" },
    { NULL, GENE "E", .wanted = "<protein>", .alphabet = "protein" },
    { ">p\n" PROTEIN "\n>g\n" GENE, PROTEIN, .wanted = "record 2 (g) is DNA, but others are protein" },
    /* DNA against protein. */
    { GENE, PROTEIN, .wanted = "query is dna; DNA is not aligned with protein unless alphabet is protein" },
    { "GCTCTGAGCTGC", "protein:" PROTEIN, .wanted = "the target dataset is protein, but query is dna" },
    { PROTEIN, "dna:" GENE, .wanted = "letter 4: \"L\" is no IUPAC" },
    { GENE, PROTEIN, .wanted = "DNA is not aligned with protein", .matrix = "BLOSUM62" },
    { GENE, PROTEIN, PROTEINS, .alphabet = "protein" },
    { GENE, GENE, .wanted = "<protein protein as protein, warned>", .matrix = "BLOSUM62" },
    { GENE, "dna:" GENE, .wanted = "/matrix: the matrix is for protein, but the target dataset is dna",
      .matrix = "PAM30" },
    { GENE, "dna:" GENE, .wanted = "alphabet is protein, but the target dataset is dna", .alphabet = "protein" },
    { NULL, "protein:" GENE, .wanted = "alphabet is dna, but the target dataset is protein", .alphabet = "dna" },
    { GENE, GENE, .wanted = "the matrix is for dna, but alphabet is protein", .alphabet = "protein",
      .matrix = "EDNAFULL" },
    /* Translation. */
    { GENE, PROTEIN, .wanted = "<dna protein as protein>", .translated = TRANSLATE_AUTO },
    { PROTEIN, "dna:" GENE, .wanted = "<protein dna as protein>", .matrix = "PAM30", .translated = TRANSLATE_AUTO },
    { "MKVIDSKHMVKDIS", GENE, .wanted = "<protein dna as protein>", .translated = TRANSLATE_AUTO },
    { GENE, GENE, DNA, .translated = TRANSLATE_AUTO },
    { "GAGA", "dna:" GENE, .wanted = "<protein dna as protein>", .alphabet = "protein", .translated = TRANSLATE_AUTO },
    { "GAGA", GENE, .wanted = "<protein dna as protein>", .translated = TRANSLATE_TARGET },
    { "ATGAAA", "MK", .wanted = "<dna protein as protein>", .translated = TRANSLATE_QUERY },
    { GENE, GENE, .wanted = "<dna dna as protein>", .matrix = "PAM30", .translated = TRANSLATE_BOTH },
    { GENE, GENE, .wanted = "takes the target for protein, but it is DNA", .translated = TRANSLATE_QUERY },
    { PROTEIN, GENE, .wanted = "and translate takes the query for dna", .translated = TRANSLATE_BOTH },
    { GENE, GENE, .wanted = "/translate: translated", .alphabet = "dna", .translated = TRANSLATE_BOTH },
};

static void test_cases(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_choice(&cases[i]);
}

/* Amino acids about as often as in Swiss-Prot, and bases with an ambiguity code in every five. */
#define RESIDUES "AAAAAAAACDDDDDEEEEEEEFFFFGGGGGGGHHIIIIIIKKKKKKLLLLLLLLLLMMNNNNPPPPPQQQQRRRRRRSSSSSSSTTTTTVVVVVVVWYYY"
#define PRIMER_LETTERS "AAAAAAAAAACCCCCCCCCCGGGGGGGGGGTTTTTTTTTTRRYYNNIWSM"

static void test_random_peptides_and_primers_keep_their_type(void **state)
{
    struct random random = { 5 };

    (void)state;
    for (size_t round = 0; round < 4000; round++) {
        char *peptide = random_letters(&random, RESIDUES, 8 + round % 20);
        char *primer = random_letters(&random, PRIMER_LETTERS, 16 + round % 20);

        expect_choice(&(struct alphabet_case){ peptide, "protein:" PROTEIN, .wanted = "<protein protein as protein" });
        expect_choice(&(struct alphabet_case){ primer, GENE, DNA, .translated = TRANSLATE_AUTO });
        free(peptide);
        free(primer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cases),
        cmocka_unit_test(test_random_peptides_and_primers_keep_their_type),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Bit scores and E-values of local alignments. Scores are the scaled ones of `struct scoring`, and a bias is in bits.
 */
#pragma once

#include "score/scoring.h"

/* A quantity that grows with an alignment's score: slope * score + intercept. */
struct score_line {
    double slope, intercept;
};

/* How chance alignments score. Plain data without padding: it may be copied, compared and sent as bytes. */
struct statistics {
    double lambda, k;       /* Karlin and Altschul's; lambda is in nats for each scaled unit. */
    struct score_line span; /* The mean number of letters that a chance alignment covers in each sequence. */
    /* Of those two numbers. Zeros for DNA, whose edge effect goes by the mean alone, as in blastn. */
    struct score_line variance, covariance;
};

enum statistics_state {
    STATISTICS_NONE,
    STATISTICS_KNOWN,
    STATISTICS_TO_SIMULATE, /* search/calibrate.h gives them, and only a device or memory can fail it. */
};

/* Fills `statistics` if they are known, and zeroes it otherwise. For STATISTICS_NONE, `*reason` is a static clause that
 * can follow "there are no E-values, because". */
enum statistics_state statistics_look_up(const struct scoring *scoring, struct statistics *statistics,
                                         const char **reason);

/* Park, Sheetlin, Ma, Madden and Spouge (2012): the mean number of pairs of letters at which an alignment of this score
 * can start and still fit both sequences. It grows with their lengths, and needs the variances. */
double statistics_pair_area(const struct statistics *statistics, double score, double query_length,
                            double target_length);

/* What a query is compared with. The letters and sequences count once for each strand or frame that is searched. */
struct database_size {
    uint64_t letters, sequences;
    uint64_t shortest, longest; /* Bounds on the sequences' lengths; at least 1. */
};

/* One query against one database. Plain data, and about a microsecond's work to make. */
struct search_space {
    struct statistics statistics;
    struct database_size database;
    double query_length;
    double area; /* For DNA: the pairs of letters at which an alignment can start. */
};

struct search_space search_space_of(const struct statistics *statistics, uint64_t query_length,
                                    struct database_size database);

double bit_score(const struct statistics *statistics, int32_t score, double bias);

/* The number of hits as good that chance alone would give. It never rises with the score or falls with the bias. It is
 * rounded to three digits, so it equals the number that any format prints; below 1e-300 it is 0. */
double evalue_of(const struct search_space *space, int32_t score, double bias, uint64_t target_length);
/* Whether that is at most `limit`. It seldom has to round. */
bool evalue_is_within(const struct search_space *space, int32_t score, double bias, uint64_t target_length,
                      double limit);

/* No lower score has an E-value of `max_evalue` or less in any target of the database. From 1 to INT32_MAX. For protein
 * the bound is set by very short targets, so check evalue_of() for a target's own length before tracing it. */
int32_t evalue_least_score(const struct search_space *space, double max_evalue);

/* The double that a finite value reads back as, once printed with so many significant digits. */
double round_to_digits(double value, int digits);

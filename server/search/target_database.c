#include "search/target_database.h"

bool target_database_init(struct target_database *database, const struct sequence_set *targets,
                          const struct search_parameters *parameters, uint64_t reach, struct error *err)
{
    const bool is_translated = parameters->translation.of_target;

    database->targets = targets;
    database->reading =
        (struct reading){ .genetic_code = is_translated ? parameters->translation.genetic_code : 0,
                          .frames = is_translated ? (parameters->both_strands ? FRAMES : 3) : 1,
                          .unrolled = parameters->has_circles ? (uint32_t)MIN(MAX(reach, 1), UINT32_MAX) : 0,
                          .is_all_circular = parameters->is_all_circular };
    return (database->records = frames_of(targets, database->reading, err)) != NULL;
}

static unsigned letters_per_residue(const struct target_database *database)
{
    return database->reading.genetic_code ? 3 : 1;
}

uint64_t target_residues(const struct target_database *database, uint32_t target)
{
    return MAX(sequence_length(database->targets, target) / letters_per_residue(database), 1);
}

struct database_size target_database_size(const struct target_database *database, unsigned profiles, uint64_t shortest)
{
    const struct sequence_set *targets = database->targets;
    const uint64_t readings = (uint64_t)profiles * database->reading.frames, width = letters_per_residue(database);

    return (struct database_size){ .letters = MAX(targets->letter_count / width, 1) * readings,
                                   .sequences = targets->count * readings,
                                   .shortest = database->reading.unrolled ? 1 : MAX(shortest, 1),
                                   .longest = MAX(targets->longest / width, 1) };
}

int target_turns(const struct target_database *database, uint32_t target)
{
    const struct reading *reading = &database->reading;

    return reading->unrolled && (reading->is_all_circular || sequence_is_circular(database->targets, target))
               ? MOST_TURNS
               : 0;
}

/* Along the strand that the record reads. */
static int64_t base_of(const struct target_database *database, struct record_place place)
{
    return place.position * letters_per_residue(database) + place.frame_index % 3;
}

struct record_place target_turn(const struct target_database *database, uint32_t target, struct record_place place,
                                int turns)
{
    const int64_t width = letters_per_residue(database);
    const int64_t base = base_of(database, place) + turns * (int64_t)sequence_length(database->targets, target);
    const int64_t offset = (base % width + width) % width;

    return (struct record_place){ place.frame_index / 3 * 3 + (unsigned)offset, (base - offset) / width };
}

struct record_place target_first_turn(const struct target_database *database, uint32_t target,
                                      struct record_place place)
{
    const int64_t turns = base_of(database, place) / (int64_t)sequence_length(database->targets, target);

    return target_turns(database, target) ? target_turn(database, target, place, (int)-turns) : place;
}

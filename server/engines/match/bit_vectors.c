/* Writes each needle's window as the rows that the bit-vectors kernel looks up. */
#include "engines/match/builders.h"

struct window_builder {
    const struct needle_set *needles;
    uint32_t words;
    uint32_t codes[256]; /* For each letter, a bit for the low five bits of each byte that it matches. */
};

static uint32_t codes_of_class(uint32_t class)
{
    const uint32_t stop = CODE_BIT(LETTER_STOP);

    return (class & ALL_LETTER_CODES & ~stop) | (class & stop ? CODE_BIT('*' % WINDOW_CODES) : 0);
}

/* `lane` is the needle's place in the first row of its table. The bits below the window match anything. */
static void add_window(const struct window_builder *builder, uint32_t number, uint32_t *lane)
{
    const uint8_t *letters = needle_letters(builder->needles, number);
    const uint32_t *classes = needle_classes(builder->needles, number);
    const uint32_t length = window_length(builder->needles, number, builder->words);

    for (uint32_t word = 0; word < builder->words; word++, lane += WINDOW_ROWS * WINDOW_LANES) {
        uint32_t rows[WINDOW_CODES] = { 0 }, window = 0;

        for (uint32_t i = 32 * (builder->words - 1 - word), bit = 1u << 31; i < length && bit; i++, bit >>= 1) {
            uint32_t codes =
                classes && letters[i] == CLASS_LETTER ? codes_of_class(classes[i]) : builder->codes[letters[i]];

            for (window |= bit; codes; codes &= codes - 1)
                rows[__builtin_ctz(codes)] |= bit;
        }
        for (uint32_t code = 0; code < WINDOW_CODES; code++)
            lane[code * WINDOW_LANES] = rows[code] | ~window;
        lane[WINDOW_CODES * WINDOW_LANES] = window;
    }
}

bool bit_vectors_build(struct pass_tables *built, const struct table_order *order, struct error *err)
{
    const struct pass_choice *choice = order->choice;
    struct window_builder builder = { &order->problem->needles, choice->window_words, { 0 } };
    const size_t table_size = (size_t)builder.words * WINDOW_ROWS * WINDOW_LANES;
    const size_t lane_count = round_up(choice->member_count, WINDOW_LANES);
    uint32_t *tables =
        table_create(&built->tables[0], lane_count / WINDOW_LANES * builder.words * WINDOW_WORD_BYTES, err);

    if (!tables)
        return false;
    for (unsigned letter = 0; letter < 256; letter++) {
        builder.codes[letter] = CODE_BIT(letter % WINDOW_CODES);
        for (unsigned byte = 'A'; built->shape.is_dna && byte <= 'Z'; byte++)
            builder.codes[letter] |= (uint32_t)alphabet_fits(MATCH_DNA, letter, byte) << byte % WINDOW_CODES;
    }
    /* Spare lanes repeat the last needle, since an empty window would match everywhere. */
    for (size_t i = 0; i < lane_count; i++)
        add_window(&builder, order->members[MIN(i, choice->member_count - 1)],
                   tables + i / WINDOW_LANES * table_size + i % WINDOW_LANES);
    built->shape.window_words = builder.words;
    built->shape.reach = MIN(choice->longest, 32 * builder.words) + match_max_gaps(order->problem);
    bytes_append(&built->tables[1], order->members, choice->member_count * sizeof *order->members);
    return bytes_check(&built->tables[1], err);
}

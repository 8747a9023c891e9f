$(BUILD)/tests/bench/bench_align: PEER_LIBS = -lparasail
$(BUILD)/tests/bench/bench_similar_pairs: PEER_LIBS = -lwfa2
$(BUILD)/objects/tests/bench/bench_similar_pairs.o build/tidy/tests/bench/bench_similar_pairs.c.ok: \
    PREPROCESS += -isystem /usr/include/wfa2lib

$(BUILD)/tests/bench/bench_search: PEER_LIBS = -lparasail

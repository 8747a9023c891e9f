$(BUILD)/tests/bench/bench_align: PEER_LIBS = -lparasail

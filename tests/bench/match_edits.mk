$(BUILD)/tests/bench/bench_match_edits: PEER_LIBS = -ledlib

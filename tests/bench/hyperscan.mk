$(BUILD)/tests/bench/bench_match_hyperscan: PEER_LIBS = -lhs

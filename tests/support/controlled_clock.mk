CONTROLLED_CLOCK := -Wl,--wrap=clock_gettime,--wrap=pthread_cond_timedwait
$(BUILD)/tests/unit/test_turns: PEER_LIBS = $(CONTROLLED_CLOCK)

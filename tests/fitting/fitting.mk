.PHONY: context-weights
# Fits the network that profiles use anew.
context-weights: $(BUILD)/tests/fitting/sample_columns
	tests/fitting/fit-context.sh $(BUILD) >$(BUILD)/context_weights.inc
	mv $(BUILD)/context_weights.inc server/score/

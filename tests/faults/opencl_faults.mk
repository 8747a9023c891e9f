# Built without the variant's sanitizer, whose run-time library would have to be loaded before it.
$(BUILD)/tests/opencl_faults.so: tests/faults/opencl_faults.c tests/faults/opencl_faults.h
	@mkdir -p $(@D)
	$(CC) $(PREPROCESS) $(filter-out $(FLAGS_$(VARIANT)),$(COMPILE)) -shared -fPIC -o $@ $<

$(BUILD)/tests/http/test_device_faults $(BUILD)/tests/http/test_cluster: | $(BUILD)/tests/opencl_faults.so

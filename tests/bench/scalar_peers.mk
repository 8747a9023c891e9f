# The scalar peers of these benchmarks get all that the compiler can do for this machine.
$(call objects,tests/bench/bench_gapmis.c tests/bench/bench_nbody.c): override CFLAGS += -O3 -march=native -ffp-contract=fast -fno-math-errno

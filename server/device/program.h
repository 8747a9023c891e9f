/* Built OpenCL programs of one device, keyed by source and options. Thread-safe. */
#pragma once

#include "device/opencl.h"

/* May block to compile; callers wanting one build share it. The device owns the result. NULL on failure. */
struct program *program_get(struct open_device *device, const char *file, const char *options, struct error *err);
cl_program program_handle(const struct program *program);
void programs_destroy(struct open_device *device);

/* POCL keeps compiled code per kernel and largest global size so far, and aborts the process when a launch that
 * raises that size overlaps another launch of the same kernel. A gate lets launches overlap only when that cannot be.
 */
struct launch_gate;

/* The gate of one of the program's kernels; it lives as long as the program. */
struct launch_gate *program_gate(struct program *program, const char *function, struct error *err);
/* Blocks until a launch of `global_size` is safe. Leave once the launch has finished. */
void launch_gate_enter(struct launch_gate *gate, size_t global_size);
void launch_gate_leave(struct launch_gate *gate);

/* POCL makes a kernel's machine code at its first launch with each group size, once for small grids and once for large
 * ones. The gate remembers which have been through. */
bool launch_gate_is_compiled(struct launch_gate *gate, size_t global_size, size_t group_size);
void launch_gate_set_compiled(struct launch_gate *gate, size_t global_size, size_t group_size);

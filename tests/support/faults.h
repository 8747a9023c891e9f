/* Servers that run with tests/faults/opencl_faults.c preloaded. All of a program's share one `faults`. */
#pragma once

#include "tests/faults/opencl_faults.h"

extern struct opencl_faults *faults;
/* What to put into such a server's environment. */
extern const char *fault_variables[3];
#define FAULT_VARIABLES fault_variables[0], fault_variables[1], fault_variables[2]

void faults_open(void);
void faults_close(void);
/* From now on, launches wait until so many devices, of any servers, have one. The servers must be through their
 * warm-up. Then all have work in hand, however late one of them came. */
void faults_gather_devices(int count);

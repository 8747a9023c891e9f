/* What a test shares, through a mapped file, with the library that it preloads into a server. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define FAULTS_FILE_VARIABLE "OPENCL_FAULTS_FILE"
#define MOST_GATHERED 4

/* Every call of the device layer that can fail, but for those that release or only report another failure. */
#define FALLIBLE_CALLS(X)                                                                                              \
    X(clGetPlatformIDs)                                                                                                \
    X(clGetDeviceIDs)                                                                                                  \
    X(clGetDeviceInfo)                                                                                                 \
    X(clGetPlatformInfo)                                                                                               \
    X(clCreateContext)                                                                                                 \
    X(clGetProgramInfo)                                                                                                \
    X(clCreateProgramWithSource)                                                                                       \
    X(clBuildProgram)                                                                                                  \
    X(clCreateCommandQueue)                                                                                            \
    X(clEnqueueMapBuffer)                                                                                              \
    X(clCreateKernel)                                                                                                  \
    X(clGetKernelWorkGroupInfo)                                                                                        \
    X(clCreateBuffer)                                                                                                  \
    X(clSetKernelArg)                                                                                                  \
    X(clEnqueueWriteBuffer)                                                                                            \
    X(clEnqueueFillBuffer)                                                                                             \
    X(clEnqueueNDRangeKernel)                                                                                          \
    X(clEnqueueReadBuffer)                                                                                             \
    X(clFinish)

#define FAULT_NAME(call) FAULT_##call,
enum fault { FALLIBLE_CALLS(FAULT_NAME) FAULT_COUNT };

struct opencl_faults {
    _Atomic int countdowns[FAULT_COUNT];      /* The call that brings one to 0 fails. */
    _Atomic int status;                       /* What it fails with. */
    _Atomic int stalled_call;                 /* 1 more than the fault whose calls never return, or 0. */
    _Atomic int stalls;                       /* The calls that are stuck there. */
    _Atomic int awaited_devices;              /* Launches wait for so many; the last to come makes it 0. */
    _Atomic uint64_t gathered[MOST_GATHERED]; /* Those that have come. */
    _Atomic int created, released;            /* OpenCL objects. */
};

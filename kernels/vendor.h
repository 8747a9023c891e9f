/* What differs between devices. Every build is given:
 *   VECTOR_BYTES  64 with AVX-512, 32 with AVX2, or 16 for standard OpenCL C
 *   HAS_PTX       1 on an NVIDIA GPU, where inline PTX and warp shuffles work
 *   HAS_DPX       1 on compute capability 9.0, where a 16-bit add and max, or two maxima, are one instruction
 * cpu_vectors.h and gpu_warp.h build on these. */
#ifndef VENDOR_H
#define VENDOR_H

#if !defined(VECTOR_BYTES) || !defined(HAS_PTX) || !defined(HAS_DPX)
#error "VECTOR_BYTES, HAS_PTX and HAS_DPX are required"
#endif

#define INLINE static inline __attribute__((always_inline))
#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)

#endif

/* Tells the host, by the name of its one kernel, which vector instructions this device's compiler offers. */
#if defined(__has_builtin)
#if __has_builtin(__builtin_elementwise_add_sat)
#define HAS_CLANG_VECTORS
#endif
#endif

#if defined(HAS_CLANG_VECTORS) && defined(__AVX512BW__)
#define PROBE vector_bytes_64
#elif defined(HAS_CLANG_VECTORS) && defined(__AVX2__)
#define PROBE vector_bytes_32
#else
#define PROBE vector_bytes_16
#endif

kernel void PROBE(void)
{
}

#pragma once

// Compiles a function and its callees for AVX-512, AVX2 and baseline x86-64, and selects a version
// at load time. Clang does not support this for templates.
#if defined(__x86_64__) && !defined(__clang__)
#define WSDIST_VECTORIZED \
  __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#define WSDIST_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#else
#define WSDIST_VECTORIZED
#define WSDIST_INDEPENDENT_ITERATIONS
#endif

/// What all of the C ABI shares: statuses, tensors, contexts and policies.
#ifndef NAN8_C_CORE_H
#define NAN8_C_CORE_H

// NOLINTBEGIN(modernize-*): this is C
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define NAN8_API extern "C" __attribute__((visibility("default")))
#else
#define NAN8_API extern
#endif

// ---- Status -------------------------------------------------------------------------------------

typedef int32_t nan8_status;
enum {
  NAN8_OK = 0,
  NAN8_BAD_VALUE = 1,     ///< a shape, pointer, offset or option is wrong
  NAN8_BAD_TYPE = 2,      ///< the operation doesn't take this dtype
  NAN8_UNAVAILABLE = 3,   ///< this build or machine lacks the back end that was asked for
  NAN8_RUNTIME_ERROR = 4  ///< the GPU runtime or the system failed
};

/// Describes this thread's latest failed call. Valid until its next one.
NAN8_API const char* nan8_last_error(void);

/// If that call was refused because an output overlaps an input, this is the input's name as a
/// parameter, such as "x": a copy of it would be accepted. After any other failure it is NULL.
NAN8_API const char* nan8_last_overlapping_input(void);

// ---- Tensors ------------------------------------------------------------------------------------

typedef int32_t nan8_dtype;
enum {
  NAN8_FLOAT64 = 1,
  NAN8_FLOAT32 = 2,
  NAN8_FLOAT16 = 3,
  NAN8_BFLOAT16 = 4,
  NAN8_FLOAT8_E4M3FN = 5,
  NAN8_FLOAT8_E5M2 = 6,
  NAN8_FLOAT8_E4M3FNUZ = 7,
  NAN8_FLOAT8_E5M2FNUZ = 8,
  NAN8_INT8 = 9,
  NAN8_INT16 = 10,
  NAN8_INT32 = 11,
  NAN8_INT64 = 12,
  NAN8_UINT8 = 13,
  NAN8_UINT16 = 14,
  NAN8_UINT32 = 15,
  NAN8_UINT64 = 16,
  NAN8_BOOL = 17,             ///< an integer type that holds 0 and 1
  NAN8_FLOAT8_E8M0FNU = 18,   ///< for scales: 2^(code - 127), and FF is NaN
  NAN8_FLOAT4_E2M1FN_X2 = 19  ///< a byte of two fp4 codes, the first in its low half
};

enum { NAN8_MAX_RANK = 8 };

/// A view of an array in the back end's memory. `shape` and `strides` are in host memory.
typedef struct nan8_tensor {
  void* data;  ///< aligned to one element; an input's is never written
  nan8_dtype dtype;
  int32_t rank;
  const int64_t* shape;
  const int64_t* strides;  ///< in elements, of any sign; NULL means row-major and contiguous
} nan8_tensor;

/// A number in host memory, which the call rounds to the array's type.
typedef struct nan8_scalar {
  nan8_dtype dtype;  ///< NAN8_FLOAT64, NAN8_INT64 or NAN8_UINT64
  union {
    double float64;
    int64_t int64;
    uint64_t uint64;
  } value;
} nan8_scalar;

// ---- Where a call runs --------------------------------------------------------------------------

typedef int32_t nan8_backend;
enum { NAN8_BACKEND_CPU = 1, NAN8_BACKEND_GPU = 2 };

typedef int32_t nan8_isa;
enum {
  NAN8_ISA_BEST = 0,
  NAN8_ISA_PORTABLE = 1,
  NAN8_ISA_NEON = 2,
  NAN8_ISA_AVX2 = 3,
  NAN8_ISA_AVX512 = 4,
  NAN8_ISA_AVX512_VBMI = 5  ///< as in Ice Lake, Zen 4 and later
};

/// Like every option struct, this starts with its `sizeof`, so that it can grow: the library reads
/// no more than that, and later fields keep their defaults. A size of 0 means the struct as it was
/// first released. A zeroed field is its default, but `backend` has to be chosen.
typedef struct nan8_context {
  uint32_t size;
  nan8_backend backend;
  int32_t threads;        ///< CPU: the most threads to use; 0 means OpenMP's setting
  nan8_isa isa;           ///< CPU: the instruction set
  void* stream;           ///< GPU: a hipStream_t, whose device runs the call
  void* workspace;        ///< GPU: device memory, 16-byte aligned; it may hold garbage
  size_t workspace_size;  ///< GPU: at least what nan8_workspace_size gives
} nan8_context;

/// Succeeds if this build and this machine can run calls in `context`.
NAN8_API nan8_status nan8_check_context(const nan8_context* context);

// ---- Policies -----------------------------------------------------------------------------------

typedef int32_t nan8_overflow;
enum {
  NAN8_OVERFLOW_SATURATE = 0,      ///< finite values saturate; Inf stays non-finite
  NAN8_OVERFLOW_SATURATE_INF = 1,  ///< Inf saturates too
  NAN8_OVERFLOW_NAN = 2            ///< overflow gives NaN, or Inf in e5m2
};

/// Asks for stochastic rounding. An element's random bits depend on nothing but the seed, the step
/// and the element's row-major position in the input's shape.
typedef struct nan8_seed {
  uint64_t value;            ///< the seed, with a step of 0, unless there is an array
  const nan8_tensor* array;  ///< int64 [seed, step], which a replayed graph reads anew
} nan8_seed;

typedef int32_t nan8_nan_policy;
enum {
  NAN8_NAN_PROPAGATE = 0,
  NAN8_NAN_IGNORE = 1,
  NAN8_NAN_ASSUME_NONE = 2  ///< element-wise only: a NaN gives an unspecified value
};

typedef struct nan8_min_max_options {
  uint32_t size;
  nan8_nan_policy nan;
} nan8_min_max_options;

// NOLINTEND(modernize-*)
#endif

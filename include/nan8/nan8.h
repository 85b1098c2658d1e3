/// The C ABI of nan8. Every call gives the same bytes on every back end.
///
/// Calls are stateless and thread-safe. A GPU call is queued on the context's stream and never
/// allocates, waits or copies to the host. A call that is refused leaves its outputs untouched.
/// An output shares no byte with another operand, unless a call lets it be exactly an input.
#ifndef NAN8_NAN8_H
#define NAN8_NAN8_H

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
  NAN8_BOOL = 17,           ///< an integer type that holds 0 and 1
  NAN8_FLOAT8_E8M0FNU = 18  ///< for scales: 2^(code - 127), and FF is NaN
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

/// Gives the workspace that any reduction of a tensor with `x`'s shape needs: none on the CPU, and
/// under 9 MiB on a GPU. `segments` is 0 for a reduction over an axis. `x->data` is not used.
NAN8_API nan8_status nan8_workspace_size(const nan8_context* context, const nan8_tensor* x,
                                         int64_t segments, size_t* size);

// ---- Casts --------------------------------------------------------------------------------------

typedef int32_t nan8_overflow;
enum {
  NAN8_OVERFLOW_SATURATE = 0,      ///< finite values saturate; Inf stays non-finite
  NAN8_OVERFLOW_SATURATE_INF = 1,  ///< Inf saturates too
  NAN8_OVERFLOW_NAN = 2            ///< overflow gives NaN, or Inf in e5m2
};

typedef struct nan8_cast_options {
  uint32_t size;
  nan8_overflow overflow;
} nan8_cast_options;

/// Converts between float types, one or both of them fp8, or from e8m0 to a float type. `options`
/// may be NULL, here and below.
/// Rounding: once, to nearest even, before the test for overflow. Widening is exact.
/// NaN:      stays NaN, quiet and without payload; it keeps its sign where both types have one.
/// Zeros:    -0 and negative underflow give +0 in FNUZ formats.
NAN8_API nan8_status nan8_cast(const nan8_context* context, const nan8_tensor* x,
                               const nan8_tensor* out, const nan8_cast_options* options);

// ---- Quantization -------------------------------------------------------------------------------
// nan8_quantize writes float32, bfloat16 or e8m0 scales, in the shape that nan8_scale_shape gives.
// Given scales may also be float16. They may have that shape; that shape with some axes 1, which
// broadcast; that shape with all its 1s left out; or one value. No call here needs a workspace.

/// The part of the last two axes that shares a scale; -1 means the whole axis. Blocks at the edges
/// may be short. A 1-D tensor is one row. A NULL block means one scale for the whole tensor.
typedef struct nan8_block {
  int64_t rows;
  int64_t columns;
} nan8_block;

/// Gives the shape of `x`'s scales: its leading axes, and then the numbers of blocks. `shape` needs
/// room for `x->rank` values. With no block the rank is 0. `x->data` is not used.
NAN8_API nan8_status nan8_scale_shape(const nan8_tensor* x, const nan8_block* block, int32_t* rank,
                                      int64_t* shape);

/// How a scale follows from `a`, the largest finite magnitude in its block.
typedef int32_t nan8_scale_rule;
enum {
  NAN8_SCALE_DEFAULT = 0,     ///< `pow2_ceil` for e8m0 scales, and `exact` for the others
  NAN8_SCALE_EXACT = 1,       ///< a / bound
  NAN8_SCALE_POW2_CEIL = 2,   ///< the smallest power of two with scale * bound >= a
  NAN8_SCALE_POW2_FLOOR = 3,  ///< 2^(floor(log2 a) - floor(log2 bound)), as in OCP MX
  NAN8_SCALE_RECIPROCAL = 4   ///< a * (1 / bound), with the reciprocal rounded to float32
};

typedef struct nan8_quantize_options {
  uint32_t size;
  nan8_overflow overflow;
  nan8_scale_rule scale_rule;
  int32_t divide;                 ///< if not 0, x / scale takes the place of x * (1 / scale)
  const nan8_scalar* bound;       ///< exact in the format; NULL means its largest value
  const nan8_scalar* amax_limit;  ///< the most that `a` can be
  const nan8_scalar* min_scale;   ///< NULL means 2^-126, or 2^-127 for e8m0
} nan8_quantize_options;

/// Writes a scale for each block of `x`, and the scaled elements as fp8.
/// Rounding: float32 arithmetic, to nearest even. Unless `overflow` is `nan`, finite values are
///           then clamped to +-bound. A bfloat16 scale is rounded first, and the codes follow it.
/// NaN:      a NaN or Inf is cast unscaled, and has no effect on its block's scale.
/// Empty:    a block with no magnitude above zero gets `min_scale`.
NAN8_API nan8_status nan8_quantize(const nan8_context* context, const nan8_tensor* x,
                                   const nan8_block* block, const nan8_tensor* q,
                                   const nan8_tensor* scale, const nan8_quantize_options* options);

/// The same with given scales, so `scale_rule`, `amax_limit` and `min_scale` have no effect. A
/// scale below 2^-127, or not finite, is bad: the CPU refuses it, and a GPU writes NaN for its
/// block.
NAN8_API nan8_status nan8_quantize_static(const nan8_context* context, const nan8_tensor* x,
                                          const nan8_tensor* scale, const nan8_block* block,
                                          const nan8_tensor* q,
                                          const nan8_quantize_options* options);

/// Writes q * scale, whatever the scale: zero, negative, subnormal, infinite and NaN ones too.
/// Rounding: to float32, and then to `out`'s type. The product of two finite numbers saturates,
///           and never gives Inf.
/// NaN:      the positive quiet one.
NAN8_API nan8_status nan8_dequantize(const nan8_context* context, const nan8_tensor* q,
                                     const nan8_tensor* scale, const nan8_block* block,
                                     const nan8_tensor* out);

/// Turns OCP codes and their scales into FNUZ ones with the same products. Finite codes keep their
/// bits and scales double. A finite scale that can't be doubled is refused by the CPU, and becomes
/// NaN on a GPU. `out` may be exactly `q`, but `out_scale` must be apart from `scale`, which other
/// shards may share.
/// NaN:   NaN and Inf give the FNUZ NaN.
/// Zeros: -0 gives +0.
NAN8_API nan8_status nan8_to_fnuz(const nan8_context* context, const nan8_tensor* q,
                                  const nan8_tensor* scale, const nan8_tensor* out,
                                  const nan8_tensor* out_scale);

// ---- Element-wise operations --------------------------------------------------------------------
// Inputs broadcast to the shape of `out`. It may be exactly an input of the same element size.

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

/// Writes the larger, or the smaller, of each pair.
/// NaN:   `propagate` gives NaN for one NaN, `ignore` only for two; it is the positive quiet one.
/// Zeros: -0 is below +0.
NAN8_API nan8_status nan8_maximum(const nan8_context* context, const nan8_tensor* a,
                                  const nan8_tensor* b, const nan8_tensor* out,
                                  const nan8_min_max_options* options);
NAN8_API nan8_status nan8_minimum(const nan8_context* context, const nan8_tensor* a,
                                  const nan8_tensor* b, const nan8_tensor* out,
                                  const nan8_min_max_options* options);

/// The same against one number.
/// Rounding: `b` goes to the nearest value of a float type, and past its range to Inf, or to the
///           largest value where there is no Inf. It must fit an integer type exactly.
NAN8_API nan8_status nan8_maximum_scalar(const nan8_context* context, const nan8_tensor* a,
                                         const nan8_scalar* b, const nan8_tensor* out,
                                         const nan8_min_max_options* options);
NAN8_API nan8_status nan8_minimum_scalar(const nan8_context* context, const nan8_tensor* a,
                                         const nan8_scalar* b, const nan8_tensor* out,
                                         const nan8_min_max_options* options);

/// Writes minimum(maximum(x, lo), hi). Either bound may be NULL.
/// Rounding: the bounds round inward, and some value of the type must lie between them.
/// NaN:      a NaN bound is refused.
NAN8_API nan8_status nan8_clamp(const nan8_context* context, const nan8_tensor* x,
                                const nan8_scalar* lo, const nan8_scalar* hi,
                                const nan8_tensor* out, const nan8_min_max_options* options);

/// The same with tensors as bounds, of `x`'s type. Either may be NULL. Where lo > hi, hi wins.
/// NaN: a bound's is treated as nan8_maximum and nan8_minimum treat any other.
NAN8_API nan8_status nan8_clamp_arrays(const nan8_context* context, const nan8_tensor* x,
                                       const nan8_tensor* lo, const nan8_tensor* hi,
                                       const nan8_tensor* out, const nan8_min_max_options* options);

/// Writes a bool for each element. Integers are finite, and so is e8m0 but for its NaN.
NAN8_API nan8_status nan8_isnan(const nan8_context* context, const nan8_tensor* x,
                                const nan8_tensor* out);
NAN8_API nan8_status nan8_isinf(const nan8_context* context, const nan8_tensor* x,
                                const nan8_tensor* out);
NAN8_API nan8_status nan8_isfinite(const nan8_context* context, const nan8_tensor* x,
                                   const nan8_tensor* out);

/// Writes three int64 values: the number of NaNs, the number of Infs, and the row-major position
/// of the first of either, or -1.
NAN8_API nan8_status nan8_scan_nonfinite(const nan8_context* context, const nan8_tensor* x,
                                         const nan8_tensor* out);

// ---- Reductions ---------------------------------------------------------------------------------

/// In place of an axis: the whole array, with indices in row-major order.
#define NAN8_ALL_AXES INT32_MIN

/// Writes the position of the largest, or smallest, element along `axis`, and that element bit for
/// bit unless `values` is NULL. A negative axis counts from the end. The outputs have `x`'s shape
/// with the axis left out, or kept with length 1. A tensor of rank 0 takes axis 0 or -1 too.
/// Ties:  the first wins; -0 equals +0.
/// NaN:   `propagate` picks the first NaN; `ignore` picks one only if there is nothing else.
/// Empty: an empty axis is refused.
NAN8_API nan8_status nan8_argmax(const nan8_context* context, const nan8_tensor* x, int32_t axis,
                                 const nan8_tensor* values, const nan8_tensor* indices,
                                 const nan8_min_max_options* options);
NAN8_API nan8_status nan8_argmin(const nan8_context* context, const nan8_tensor* x, int32_t axis,
                                 const nan8_tensor* values, const nan8_tensor* indices,
                                 const nan8_min_max_options* options);

/// Folds nan8_maximum, or nan8_minimum, along `axis`.
/// Empty: an empty axis is refused.
NAN8_API nan8_status nan8_amax(const nan8_context* context, const nan8_tensor* x, int32_t axis,
                               const nan8_tensor* values, const nan8_min_max_options* options);
NAN8_API nan8_status nan8_amin(const nan8_context* context, const nan8_tensor* x, int32_t axis,
                               const nan8_tensor* values, const nan8_min_max_options* options);

/// The same over `axis_count` distinct axes, in any order. The output leaves them all out, or keeps
/// them all with length 1. With no axes, each element is folded alone.
NAN8_API nan8_status nan8_amax_axes(const nan8_context* context, const nan8_tensor* x,
                                    const int64_t* axes, int32_t axis_count,
                                    const nan8_tensor* values, const nan8_min_max_options* options);
NAN8_API nan8_status nan8_amin_axes(const nan8_context* context, const nan8_tensor* x,
                                    const int64_t* axes, int32_t axis_count,
                                    const nan8_tensor* values, const nan8_min_max_options* options);

typedef struct nan8_segment_options {
  uint32_t size;
  nan8_nan_policy nan;
  const nan8_scalar* empty;  ///< an empty segment's value; NULL means the operation's identity
  int32_t* bad_offsets;      ///< GPU: a device word that bad offsets set to 1; never cleared
  int64_t absolute;          ///< if not 0, indices count from the array's start
} nan8_segment_options;

/// nan8_argmax, or nan8_argmin, over segments of axis 0; further axes are reduced independently.
/// Offsets: S + 1 non-decreasing int32 or int64 values in [0, n]. The CPU refuses bad ones. A GPU
///          stays inside its buffers, writes unspecified results, and sets `bad_offsets`.
/// Empty:   index -1, and the value `empty`.
NAN8_API nan8_status nan8_segment_argmax(const nan8_context* context, const nan8_tensor* x,
                                         const nan8_tensor* offsets, const nan8_tensor* values,
                                         const nan8_tensor* indices,
                                         const nan8_segment_options* options);
NAN8_API nan8_status nan8_segment_argmin(const nan8_context* context, const nan8_tensor* x,
                                         const nan8_tensor* offsets, const nan8_tensor* values,
                                         const nan8_tensor* indices,
                                         const nan8_segment_options* options);

/// nan8_amax, or nan8_amin, over segments.
/// Empty: the value `empty`.
NAN8_API nan8_status nan8_segment_max(const nan8_context* context, const nan8_tensor* x,
                                      const nan8_tensor* offsets, const nan8_tensor* values,
                                      const nan8_segment_options* options);
NAN8_API nan8_status nan8_segment_min(const nan8_context* context, const nan8_tensor* x,
                                      const nan8_tensor* offsets, const nan8_tensor* values,
                                      const nan8_segment_options* options);

// ---- Types and shapes of results ----------------------------------------------------------------
// These need no context and no data, so a binding can ask them before it allocates, or as it
// traces.

/// The operations, each with its inputs and its results in the order that nan8_describe has them.
typedef int32_t nan8_operation;
enum {
  NAN8_OPERATION_CAST = 1,                  ///< x -> out
  NAN8_OPERATION_MIN_MAX = 2,               ///< maximum, minimum: a, [b] -> out
  NAN8_OPERATION_CLASSIFY = 3,              ///< isnan, isinf, isfinite: x -> out
  NAN8_OPERATION_SCAN = 4,                  ///< scan_nonfinite: x -> out
  NAN8_OPERATION_ARG_MIN_MAX = 5,           ///< argmax, argmin: x -> values, indices
  NAN8_OPERATION_FOLD_MIN_MAX = 6,          ///< amax, amin: x -> values
  NAN8_OPERATION_QUANTIZE = 7,              ///< x -> q, scale; or with given scales x, scale -> q
  NAN8_OPERATION_DEQUANTIZE = 8,            ///< q, scale -> out
  NAN8_OPERATION_TO_FNUZ = 9,               ///< q, scale -> out, out_scale
  NAN8_OPERATION_CLAMP = 10,                ///< x, [lo], [hi] -> out
  NAN8_OPERATION_SEGMENT_ARG_MIN_MAX = 11,  ///< x, offsets -> values, indices
  NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX = 12  ///< segment_max, segment_min: x, offsets -> values
};

/// Returns 1 if `operation` takes a first input of type `x` to an output of type `out`, and else 0.
/// Where there are two results, `out` stands for the indices or the codes.
NAN8_API int nan8_supports(nan8_operation operation, nan8_dtype x, nan8_dtype out);

/// In a shape that nan8_describe takes or gives: an extent that isn't known yet.
enum { NAN8_UNKNOWN_EXTENT = -1 };

/// How one extent of a result follows from the inputs, for callers whose sizes are symbols. It is
/// ceil(n / divisor) + addend, where n is the extent of axis `axis` in the inputs that are named.
/// If several are, n is what theirs broadcast to. If none is, n is 0.
typedef struct nan8_extent_origin {
  uint32_t inputs;  ///< bit i names input i
  int32_t axis;     ///< counted from the end, so -1 is the last
  int64_t divisor;
  int64_t addend;
} nan8_extent_origin;

typedef struct nan8_result {
  nan8_dtype dtype;
  int32_t rank;
  int64_t shape[NAN8_MAX_RANK];
  nan8_extent_origin origins[NAN8_MAX_RANK];
} nan8_result;

/// What a call's results depend on besides its inputs. An operation reads only its own fields.
typedef struct nan8_describe_options {
  uint32_t size;
  nan8_dtype dtype;         ///< of cast's or dequantize's out, of q, or of indices (int64 if 0)
  nan8_dtype scale_dtype;   ///< of the scales that quantize writes; float32 if 0
  int32_t keep_axes;        ///< if not 0, reduced axes stay, with length 1
  const nan8_block* block;  ///< of quantize and dequantize
  const int64_t* axes;      ///< those to reduce; NULL means all
  int64_t axis_count;
} nan8_describe_options;

/// Gives the type and shape of each result of a call, or the refusal that the call would give for
/// these types and shapes. Only an input's `dtype`, `rank` and `shape` are read. An optional input
/// may be NULL or, at the end, left out. `results` needs room for the operation's results.
NAN8_API nan8_status nan8_describe(nan8_operation operation, const nan8_tensor* const* inputs,
                                   int32_t input_count, const nan8_describe_options* options,
                                   nan8_result* results, int32_t* result_count);

// NOLINTEND(modernize-*)
#endif

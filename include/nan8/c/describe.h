/// The C ABI: the types and shapes of results.
///
/// These need no context and no data, so a binding can ask them before it allocates, or as it
/// traces.
#ifndef NAN8_C_DESCRIBE_H
#define NAN8_C_DESCRIBE_H

// NOLINTBEGIN(modernize-*): this is C
#include "nan8/c/quantize.h"

/// The operations, each with its inputs and its results in the order that nan8_describe has them.
typedef int32_t nan8_operation;
enum {
  NAN8_OPERATION_CAST = 1,                   ///< x -> out
  NAN8_OPERATION_MIN_MAX = 2,                ///< maximum, minimum: a, [b] -> out
  NAN8_OPERATION_CLASSIFY = 3,               ///< isnan, isinf, isfinite: x -> out
  NAN8_OPERATION_SCAN = 4,                   ///< scan_nonfinite: x -> out
  NAN8_OPERATION_ARG_MIN_MAX = 5,            ///< argmax, argmin: x -> values, indices
  NAN8_OPERATION_FOLD_MIN_MAX = 6,           ///< amax, amin: x -> values
  NAN8_OPERATION_QUANTIZE = 7,               ///< x -> q, scale; or with given scales x, scale -> q
  NAN8_OPERATION_DEQUANTIZE = 8,             ///< q, scale -> out
  NAN8_OPERATION_TO_FNUZ = 9,                ///< q, scale -> out, out_scale
  NAN8_OPERATION_CLAMP = 10,                 ///< x, [lo], [hi] -> out
  NAN8_OPERATION_SEGMENT_ARG_MIN_MAX = 11,   ///< x, offsets, [rows] -> values, indices
  NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX = 12,  ///< x, offsets, [rows] -> values
  NAN8_OPERATION_FAKE_QUANTIZE = 13,         ///< x -> out, scale; or x, scale -> out
  NAN8_OPERATION_TOPK = 14,                  ///< x, [begin], [end] -> values, indices
  NAN8_OPERATION_SEGMENT_TOPK = 15           ///< x, offsets -> values, indices
};

/// Returns 1 if `operation` takes a first input of type `x` to an output of type `out`, and else 0.
/// Where there are two results, `out` stands for the indices or the codes.
NAN8_API int nan8_supports(nan8_operation operation, nan8_dtype x, nan8_dtype out);

/// In a shape that nan8_describe takes or gives: an extent that isn't known yet.
enum { NAN8_UNKNOWN_EXTENT = -1 };

/// How one extent of a result follows from the inputs, for callers whose sizes are symbols. It is
/// ceil(n / divisor) * multiplier + addend, where n is the extent of axis `axis` in the inputs that
/// are named. If several are, n is what theirs broadcast to. If none is, n is 0.
typedef struct nan8_extent_origin {
  uint32_t inputs;  ///< bit i names input i
  int32_t axis;     ///< counted from the end, so -1 is the last
  int64_t divisor;
  int64_t addend;
  int64_t multiplier;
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
  nan8_dtype dtype;         ///< of out, of the codes that are made, or of indices (int64 if 0)
  nan8_dtype scale_dtype;   ///< of written scales; if 0, float32, or e8m0 for fp4
  int32_t keep_axes;        ///< if not 0, reduced axes stay, with length 1
  const nan8_block* block;  ///< of quantize and dequantize
  const int64_t* axes;      ///< those to reduce; NULL means all
  int64_t axis_count;
  int64_t k;             ///< of top-k, whose axis is the one in `axes`
  int64_t scale_layout;  ///< a nan8_scale_layout
} nan8_describe_options;

/// Gives the type and shape of each result of a call, or the refusal that the call would give for
/// these types and shapes. Only an input's `dtype`, `rank` and `shape` are read. An optional input
/// may be NULL or, at the end, left out. `results` needs room for the operation's results.
NAN8_API nan8_status nan8_describe(nan8_operation operation, const nan8_tensor* const* inputs,
                                   int32_t input_count, const nan8_describe_options* options,
                                   nan8_result* results, int32_t* result_count);

// NOLINTEND(modernize-*)
#endif

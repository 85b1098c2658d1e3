/// The C ABI: casts, min/max and tests for NaN.
#ifndef NAN8_C_ELEMENTWISE_H
#define NAN8_C_ELEMENTWISE_H

// NOLINTBEGIN(modernize-*): this is C
#include "nan8/c/core.h"

// ---- Casts --------------------------------------------------------------------------------------

typedef struct nan8_cast_options {
  uint32_t size;
  nan8_overflow overflow;  ///< for a narrowing: a cast to fp8, or to less range or precision
  const nan8_seed* seed;   ///< NULL rounds to nearest even
} nan8_cast_options;

/// Converts between any two float types but fp4, or from e8m0 to one. `options` may be NULL, here
/// and below.
/// Rounding: once, before the test for overflow. Widening is exact. With a seed it is stochastic,
///           and `x` is float32, float16 or bfloat16. Positions are counted after broadcasting.
/// NaN:      stays NaN, quiet and without payload; it keeps its sign where both types have one.
/// Zeros:    -0 and negative underflow give +0 in FNUZ formats.
NAN8_API nan8_status nan8_cast(const nan8_context* context, const nan8_tensor* x,
                               const nan8_tensor* out, const nan8_cast_options* options);

// ---- Element-wise operations --------------------------------------------------------------------
// Inputs broadcast to the shape of `out`. It may be exactly an input of the same element size.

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

// NOLINTEND(modernize-*)
#endif

/// The C ABI: quantization.
///
/// nan8_quantize writes float32, bfloat16 or e8m0 scales, in the shape that nan8_scale_shape gives.
/// Given scales may also be float16. They may have that shape; that shape with some axes 1, which
/// broadcast; that shape with all its 1s left out; or one value. No call here needs a workspace.
#ifndef NAN8_C_QUANTIZE_H
#define NAN8_C_QUANTIZE_H

// NOLINTBEGIN(modernize-*): this is C
#include "nan8/c/core.h"

/// The part of the last two axes that shares a scale; -1 means the whole axis. Blocks at the edges
/// may be short. A 1-D tensor is one row. A NULL block means one scale for the whole tensor. In fp4
/// it counts codes, not bytes.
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
  NAN8_SCALE_DEFAULT = 0,     ///< `pow2_even` for fp4; else `pow2_ceil` for e8m0, or `exact`
  NAN8_SCALE_EXACT = 1,       ///< a / bound
  NAN8_SCALE_POW2_CEIL = 2,   ///< the smallest power of two with scale * bound >= a
  NAN8_SCALE_POW2_FLOOR = 3,  ///< 2^(floor(log2 a) - floor(log2 bound)), as in OCP MX
  NAN8_SCALE_RECIPROCAL = 4,  ///< a * (1 / bound), with the reciprocal rounded to float32
  NAN8_SCALE_POW2_EVEN = 5    ///< `pow2_floor` of `a` rounded, ties up, to the codes' precision
};

/// `32x8` is the order that hipBLASLt's and AITER's GEMMs take, for e8m0 scales in blocks of
/// (1, 32). Each matrix of scales is contiguous, and padded with zeros to a multiple of 8 columns,
/// C, and to any multiple of 32 rows. Scale (r, c) is at byte
/// (r / 32) * 32C + (c / 8) * 256 + (c % 4) * 64 + (r % 16) * 4 + (c / 4 % 2) * 2 + (r / 16 % 2).
typedef int32_t nan8_scale_layout;
enum { NAN8_SCALE_LAYOUT_PLAIN = 0, NAN8_SCALE_LAYOUT_32X8 = 1 };

typedef struct nan8_quantize_options {
  uint32_t size;
  nan8_overflow overflow;
  nan8_scale_rule scale_rule;
  int32_t divide;                 ///< if not 0, x / scale takes the place of x * (1 / scale)
  const nan8_scalar* bound;       ///< exact in the format; NULL means its largest value
  const nan8_scalar* amax_limit;  ///< the most that `a` can be
  const nan8_scalar* min_scale;   ///< NULL means 2^-126, or 2^-127 for e8m0
  const nan8_seed* seed;          ///< NULL means rounding to nearest

  /// One float32, which the call raises to the largest finite magnitude in `x`.
  const nan8_tensor* amax_out;

  /// One float32, in place of `amax_limit`. The CPU refuses one that isn't above 0. A GPU, which
  /// can't look without waiting, takes 0 as it is, and a negative or NaN one for no limit.
  const nan8_tensor* amax_limit_array;

  int64_t scale_layout;  ///< a nan8_scale_layout
} nan8_quantize_options;

/// Writes a scale for each block of `x`, and the scaled elements as fp8 or fp4.
/// Rounding: float32 arithmetic, to nearest even. Unless `overflow` is `nan`, finite values are
///           then clamped to +-bound. A bfloat16 scale is rounded first, and the codes follow it.
/// NaN:      a NaN or Inf is cast unscaled, and has no effect on its block's scale.
/// Empty:    a block with no magnitude above zero gets `min_scale`.
/// fp4:      `q` has half of `x`'s columns, so they and a block's are even. The scales are e8m0.
///           A NaN, or an Inf that isn't saturated, makes its block's scale NaN and its codes 0.
///           So there is no `overflow` of `nan`, and no form with given scales.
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

/// The same with one scale that is a number, which is rounded to float32. Every back end refuses a
/// bad one. `out_scale` is NULL, or one float32 that the number is written to.
NAN8_API nan8_status nan8_quantize_scalar(const nan8_context* context, const nan8_tensor* x,
                                          const nan8_scalar* scale, const nan8_tensor* q,
                                          const nan8_tensor* out_scale,
                                          const nan8_quantize_options* options);

/// These three quantize to codes of `dtype` as the three above do, and write what nan8_dequantize
/// would make of them, in `x`'s type and from the same read. Nothing is packed, so fp4 takes any
/// length.
NAN8_API nan8_status nan8_fake_quantize(const nan8_context* context, const nan8_tensor* x,
                                        const nan8_block* block, nan8_dtype dtype,
                                        const nan8_tensor* out, const nan8_tensor* scale,
                                        const nan8_quantize_options* options);
NAN8_API nan8_status nan8_fake_quantize_static(const nan8_context* context, const nan8_tensor* x,
                                               const nan8_tensor* scale, const nan8_block* block,
                                               nan8_dtype dtype, const nan8_tensor* out,
                                               const nan8_quantize_options* options);
NAN8_API nan8_status nan8_fake_quantize_scalar(const nan8_context* context, const nan8_tensor* x,
                                               const nan8_scalar* scale, nan8_dtype dtype,
                                               const nan8_tensor* out,
                                               const nan8_quantize_options* options);

/// Writes q * scale, whatever the scale: zero, negative, subnormal, infinite and NaN ones too. The
/// scales may also be float8_e4m3fn, as NVFP4's are. From fp4, `out` has twice `q`'s columns.
/// Rounding: to float32, and then to `out`'s type. The product of two finite numbers saturates,
///           and never gives Inf.
/// NaN:      the positive quiet one.
NAN8_API nan8_status nan8_dequantize(const nan8_context* context, const nan8_tensor* q,
                                     const nan8_tensor* scale, const nan8_block* block,
                                     const nan8_tensor* out);

/// The same with scales in any layout, and with one scale that is a number.
NAN8_API nan8_status nan8_dequantize_with_layout(const nan8_context* context, const nan8_tensor* q,
                                                 const nan8_tensor* scale, const nan8_block* block,
                                                 nan8_scale_layout scale_layout,
                                                 const nan8_tensor* out);
NAN8_API nan8_status nan8_dequantize_scalar(const nan8_context* context, const nan8_tensor* q,
                                            const nan8_scalar* scale, const nan8_tensor* out);

/// Turns OCP codes and their scales into FNUZ ones with the same products. Finite codes keep their
/// bits and scales double. A finite scale that can't be doubled is refused by the CPU, and becomes
/// NaN on a GPU. `out` may be exactly `q`, but `out_scale` must be apart from `scale`, which other
/// shards may share.
/// NaN:   NaN and Inf give the FNUZ NaN.
/// Zeros: -0 gives +0.
NAN8_API nan8_status nan8_to_fnuz(const nan8_context* context, const nan8_tensor* q,
                                  const nan8_tensor* scale, const nan8_tensor* out,
                                  const nan8_tensor* out_scale);

/// The same with a scale that is a number. `out_scale` is one float32.
NAN8_API nan8_status nan8_to_fnuz_scalar(const nan8_context* context, const nan8_tensor* q,
                                         const nan8_scalar* scale, const nan8_tensor* out,
                                         const nan8_tensor* out_scale);

// NOLINTEND(modernize-*)
#endif

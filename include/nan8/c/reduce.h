/// The C ABI: reductions.
#ifndef NAN8_C_REDUCE_H
#define NAN8_C_REDUCE_H

// NOLINTBEGIN(modernize-*): this is C
#include "nan8/c/core.h"

/// Gives the workspace that any reduction of a tensor with `x`'s shape needs: none on the CPU, and
/// under 9 MiB on a GPU. `segments` is 0 for a reduction over an axis. `x->data` is not used.
NAN8_API nan8_status nan8_workspace_size(const nan8_context* context, const nan8_tensor* x,
                                         int64_t segments, size_t* size);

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
  const nan8_tensor* rows;   ///< if not NULL, the call reduces x[rows] without making it
} nan8_segment_options;

/// nan8_argmax, or nan8_argmin, over segments of axis 0; further axes are reduced independently.
/// Offsets: S + 1 non-decreasing int32 or int64 values in [0, n]. The CPU refuses bad ones. A GPU
///          stays inside its buffers, writes unspecified results, and sets `bad_offsets`.
/// Rows:    int32 or int64, of rank 1. Offsets and indices then count positions in `rows`, and n is
///          its length. A row that a segment takes is bad, as an offset is, unless `x` has it. The
///          workspace is that of a tensor with the shape of x[rows].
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

// ---- Top-k --------------------------------------------------------------------------------------

/// The largest `k`, on every back end.
enum { NAN8_MAX_K = 4096 };

/// How a row's winners are listed.
typedef int32_t nan8_topk_order;
enum {
  NAN8_ORDER_BY_VALUE = 0,  ///< the best first
  NAN8_ORDER_BY_INDEX = 1   ///< the same winners, by rising index
};

typedef struct nan8_topk_options {
  uint32_t size;
  nan8_nan_policy nan;
  int32_t smallest;  ///< if not 0, the smallest elements win
  nan8_topk_order order;
  const nan8_tensor* begin;  ///< each row's first column; NULL means 0
  const nan8_tensor* end;    ///< the column after each row's last; NULL means the row's length
} nan8_topk_options;

/// nan8_argmax, or nan8_argmin, `k` times over, each time without the earlier winners. The outputs
/// have `x`'s shape, with `k` along `axis`. `values` may be NULL.
/// Ties:   the lowest index wins; -0 equals +0.
/// NaN:    comes first under `propagate`, and last under `ignore`.
/// Bounds: int32 or int64 in the back end's memory. They broadcast to `x`'s shape with the axis
///         left out, or kept with length 1, and are clamped to the row. Indices count from column 0
///         all the same. Without a bound, a `k` above the axis's length is refused.
/// Empty:  a row that runs out ends in index -1, with the value -Inf, or +Inf for the smallest, or
///         the type's limit where it has no Inf.
NAN8_API nan8_status nan8_topk(const nan8_context* context, const nan8_tensor* x, int64_t k,
                               int32_t axis, const nan8_tensor* values, const nan8_tensor* indices,
                               const nan8_topk_options* options);

typedef struct nan8_segment_topk_options {
  uint32_t size;
  nan8_nan_policy nan;
  int32_t smallest;
  nan8_topk_order order;
  int32_t* bad_offsets;  ///< this and the next are as in nan8_segment_options
  int64_t absolute;
} nan8_segment_topk_options;

/// nan8_topk over the segments that nan8_segment_argmax takes. For an `x` of shape [n, ...] and S
/// segments, the outputs have the shape [S, k, ...].
NAN8_API nan8_status nan8_segment_topk(const nan8_context* context, const nan8_tensor* x,
                                       const nan8_tensor* offsets, int64_t k,
                                       const nan8_tensor* values, const nan8_tensor* indices,
                                       const nan8_segment_topk_options* options);

/// These give the workspace of the two calls above, whatever their options: none on the CPU.
/// `x->data` is not used.
NAN8_API nan8_status nan8_topk_workspace_size(const nan8_context* context, const nan8_tensor* x,
                                              int64_t k, int32_t axis, size_t* size);
NAN8_API nan8_status nan8_segment_topk_workspace_size(const nan8_context* context,
                                                      const nan8_tensor* x, int64_t segments,
                                                      int64_t k, size_t* size);

// NOLINTEND(modernize-*)
#endif

/// The one element-wise loop. An operation is a value that reads its inputs and returns a vector,
/// or an array of them:
///
///   using In, Out;  static constexpr int inputs;  Vec<Out> operator()(const In*...) const;
#if defined(NAN8_CPU_MAP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_MAP_INL
#undef NAN8_CPU_MAP_INL
#else
#define NAN8_CPU_MAP_INL
#endif

#include <algorithm>
#include <cstring>

#include "host/cpu/elementwise/for_each_row.hpp"
#include "host/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class Op>
struct Row {
  using In = typename Op::In;
  using Out = typename Op::Out;
  static constexpr int64_t line = tuning::cache_line / sizeof(Out);
  static constexpr int64_t per_call =
      lanes<std::conditional_t<(sizeof(In) < sizeof(Out)), In, Out>>;
  static constexpr int64_t step = std::max(line, per_call);

  Out* out;
  const In* in[Op::inputs];
  int64_t second_moves;  ///< all ones, or 0 if the second input is one step that repeats
  bool may_rewrite;      ///< not in place, nor over lines that non-temporal stores have begun

  HWY_INLINE const In* input(int k, int64_t at) const {
    return in[k] + (k == 1 ? at & second_moves : at);
  }

  HWY_INLINE void write_step(const Op& op, int64_t at, Out* to, bool non_temporal) const {
#pragma GCC unroll 4
    for (int64_t i = 0; i < step; i += per_call) {
      if constexpr (Op::inputs == 1) {
        store_vectors<Out>(op(input(0, at) + i), to + i, non_temporal);
      } else {
        store_vectors<Out>(op(input(0, at) + i, input(1, at) + i), to + i, non_temporal);
      }
    }
  }

  /// Less than a step. It computes a whole one around the part, or in a copy if there is none.
  HWY_NOINLINE void write_part(const Op& op, int64_t at, int64_t count, int64_t length) const {
    HWY_ALIGN In copies[Op::inputs][step];
    Row source = *this;
    if (length < step) {
      for (int k = 0; k < Op::inputs; ++k) {
        std::fill_n(copies[k], step, In{});
        std::memcpy(copies[k], in[k], length * sizeof(In));
        source.in[k] = copies[k];
      }
    }
    const int64_t window = std::clamp<int64_t>(length - step, 0, at);
    const bool rewrites = length >= step && may_rewrite;
    HWY_ALIGN Out result[step];
    source.write_step(op, window, rewrites ? out + window : result, false);
    if (!rewrites) std::memcpy(out + at, result + (at - window), count * sizeof(Out));
  }
};

template <class Op>
HWY_NOINLINE void map_rows(const Op& shared_op, const Rows& rows) {
  using In = typename Op::In;
  using Out = typename Op::Out;
  constexpr int64_t step = Row<Op>::step;
  const Op op = shared_op;  // no store can alias a copy, so its constants stay in registers
  const int64_t length = rows.length;

  // Where rows are short, what comes next is a later row.
  constexpr int64_t in_bytes = sizeof(In);
  const bool looks_down = rows.count > 1 && length * in_bytes < tuning::prefetch_bytes;
  int64_t ahead[Op::inputs];
  for (int k = 0; k < Op::inputs; ++k) {
    ahead[k] = looks_down ? divide_up(tuning::prefetch_rows_bytes, length * in_bytes) *
                                rows.stride[k + 1] * in_bytes
                          : tuning::prefetch_bytes;
  }

  for (int64_t i = 0; i < rows.count; ++i) {
    Row<Op> place{static_cast<Out*>(rows.data[0]) + i * rows.stride[0],
                  {},
                  rows.second_repeats ? 0 : -1,
                  !rows.non_temporal};
    for (int k = 0; k < Op::inputs; ++k) {
      place.in[k] = static_cast<const In*>(rows.data[k + 1]) + i * rows.stride[k + 1];
      place.may_rewrite &= static_cast<const void*>(place.in[k]) != place.out;
    }
    const Row<Op> row = place;

    int64_t at = 0;
    const bool non_temporal = rows.non_temporal && length >= 2 * step;
    if (non_temporal || length >= 16 * step) {
      at = int64_t(-reinterpret_cast<uintptr_t>(row.out) / sizeof(Out) % Row<Op>::line);
      if (at > 0) place.write_part(shared_op, 0, at, length);
    }
    const int64_t last = length - step;
    for (; at <= last; at += step) {
      for (int k = 0; k < Op::inputs; ++k) prefetch_after(row.input(k, at), step, ahead[k]);
      row.write_step(op, at, row.out + at, non_temporal);
    }
    if (at == length) continue;
    if (last >= 0 && row.may_rewrite) {
      row.write_step(op, last, row.out + last, false);
    } else {
      place.write_part(shared_op, at, length - at, length);
    }
  }
}

template <class Op>
void map(const nan8_context& context, const MapOperands& operands, const Op& op) {
  constexpr int in_bytes = sizeof(typename Op::In);
  for_each_row(context, operands,
               {sizeof(typename Op::Out), in_bytes, Op::inputs == 2 ? in_bytes : 0},
               [&](const Rows& rows) HWY_ATTR { map_rows(op, rows); });
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

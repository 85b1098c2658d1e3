/// The one element-wise loop. An operation is a value that loads from up to three inputs and
/// returns a vector of results, or an array of such vectors:
///
///   using In, Out;  static constexpr int inputs;  Vec<Out> operator()(const In*...) const;
///
/// If it declares `uses_float_arithmetic`, it runs in the default floating-point mode.
#if defined(NAN8_CPU_MAP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_MAP_INL
#undef NAN8_CPU_MAP_INL
#else
#define NAN8_CPU_MAP_INL
#endif

#include <algorithm>
#include <cstring>

#include "host/cpu/elementwise/for_each_row.hpp"
#include "host/cpu/runtime/float_mode.hpp"
#include "host/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// One row's operands. The loop goes along it in spans of `width` elements, each of which fills at
/// least a cache line of the output.
template <class Op>
struct Row {
  using In = typename Op::In;
  using Out = typename Op::Out;
  static constexpr int64_t line = tuning::cache_line / sizeof(Out);
  static constexpr int64_t per_call =
      lanes<std::conditional_t<(sizeof(In) < sizeof(Out)), In, Out>>;
  static constexpr int64_t width = std::max(line, per_call);

  Out* out;
  const In* in[Op::inputs];
  int64_t moves[Op::inputs];  ///< all ones, or 0 for an input whose one span repeats

  /// Whether results may be written twice. They may not in place, nor in cache lines that
  /// non-temporal stores have begun.
  bool may_rewrite;

  HWY_INLINE const In* input(int k, int64_t at) const {
    return in[k] + (k > 0 ? at & moves[k] : at);
  }

  HWY_INLINE auto compute(const Op& op, int64_t at, int64_t i) const {
    if constexpr (Op::inputs == 1) {
      return op(input(0, at) + i);
    } else if constexpr (Op::inputs == 2) {
      return op(input(0, at) + i, input(1, at) + i);
    } else {
      return op(input(0, at) + i, input(1, at) + i, input(2, at) + i);
    }
  }

  HWY_INLINE void write_span(const Op& op, int64_t at, Out* to, bool non_temporal) const {
#pragma GCC unroll 4
    for (int64_t i = 0; i < width; i += per_call) {
      store_vectors<Out>(compute(op, at, i), to + i, non_temporal);
    }
  }

  /// Writes the `count` elements from `at` on, which are fewer than a span. It computes a whole
  /// span that contains them, from padded copies of the inputs if the row is shorter than that.
  HWY_NOINLINE void write_part(const Op& op, int64_t at, int64_t count, int64_t length) const {
    HWY_ALIGN In copies[Op::inputs][width];
    Row source = *this;
    if (length < width) {
      for (int k = 0; k < Op::inputs; ++k) {
        std::fill_n(copies[k], width, In{});
        std::memcpy(copies[k], in[k], length * sizeof(In));
        source.in[k] = copies[k];
      }
    }
    const int64_t window = std::clamp<int64_t>(length - width, 0, at);
    const bool rewrites = length >= width && may_rewrite;
    HWY_ALIGN Out result[width];
    Out* to = rewrites ? out + window : result;
#pragma GCC unroll 1
    for (int64_t i = 0; i < width; i += per_call) {
      store_vectors<Out>(source.compute(op, window, i), to + i, false);
    }
    if (!rewrites) std::memcpy(out + at, result + (at - window), count * sizeof(Out));
  }
};

template <class Op>
HWY_NOINLINE void map_rows(const Op& shared_op, const Rows& rows) {
  using In = typename Op::In;
  using Out = typename Op::Out;
  constexpr int64_t width = Row<Op>::width;
  const Op op = shared_op;  // no store can alias a copy, so its constants stay in registers
  const int64_t length = rows.length;

  // How far ahead to prefetch each input. Where rows are short, that is a few rows further down.
  constexpr int64_t in_bytes = sizeof(In);
  const bool looks_down = rows.count > 1 && length * in_bytes < tuning::prefetch_bytes;
  int64_t ahead[Op::inputs];
  for (int k = 0; k < Op::inputs; ++k) {
    ahead[k] = looks_down ? divide_up(tuning::prefetch_rows_bytes, length * in_bytes) *
                                rows.stride[k + 1] * in_bytes
                          : tuning::prefetch_bytes;
  }

  for (int64_t i = 0; i < rows.count; ++i) {
    Row<Op> place{static_cast<Out*>(rows.data[0]) + i * rows.stride[0], {}, {}, !rows.non_temporal};
    for (int k = 0; k < Op::inputs; ++k) {
      place.in[k] = static_cast<const In*>(rows.data[k + 1]) + i * rows.stride[k + 1];
      place.moves[k] = rows.repeats[k + 1] ? 0 : -1;
      place.may_rewrite &= static_cast<const void*>(place.in[k]) != place.out;
    }
    const Row<Op> row = place;

    // A long row first gets to a cache line's start, as non-temporal stores need to.
    int64_t at = 0;
    const bool non_temporal = rows.non_temporal && length >= 2 * width;
    if (non_temporal || length >= 16 * width) {
      at = int64_t(-reinterpret_cast<uintptr_t>(row.out) / sizeof(Out) % Row<Op>::line);
      if (at > 0) place.write_part(shared_op, 0, at, length);
    }
    const int64_t last = length - width;
    for (; at <= last; at += width) {
      for (int k = 0; k < Op::inputs; ++k) prefetch_after(row.input(k, at), width, ahead[k]);
      row.write_span(op, at, row.out + at, non_temporal);
    }
    if (at == length) continue;
    // The portable target gains too little from one more copy of the span to pay its compile time.
    if (HWY_TARGET != HWY_EMU128 && last >= 0 && row.may_rewrite) {
      row.write_span(op, last, row.out + last, false);
    } else {
      place.write_part(shared_op, at, length - at, length);
    }
  }
}

template <class Op>
void map(const nan8_context& context, const MapOperands& operands, const Op& op) {
  ElementBytes bytes{sizeof(typename Op::Out)};
  std::fill_n(bytes.begin() + 1, Op::inputs, int{sizeof(typename Op::In)});
  for_each_row(context, operands, bytes, [&](const Rows& rows) HWY_ATTR {
    if constexpr (requires { Op::uses_float_arithmetic; }) {
      const DefaultFloatMode mode;
      map_rows(op, rows);
    } else {
      map_rows(op, rows);
    }
  });
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

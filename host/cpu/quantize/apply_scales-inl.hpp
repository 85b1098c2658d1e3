/// The one loop that applies a tile's scales. An operation handles `width` elements at a time:
///
///   using In, Out;  static constexpr int64_t width;
///   void operator()(const In*, Factors factor_at, Out*, bool non_temporal,
///                   int64_t number) const;
///
/// `number` is the first element's place in the tile's noise.
#if defined(NAN8_CPU_APPLY_SCALES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_APPLY_SCALES_INL
#undef NAN8_CPU_APPLY_SCALES_INL
#else
#define NAN8_CPU_APPLY_SCALES_INL
#endif

#include <algorithm>
#include <bit>

#include "host/cpu/quantize/for_each_tile.hpp"
#include "host/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// A band is a row of blocks, and a factor is a scale in the form that the operation wants.
/// `factors_of(band)` gives a function from a column to the vector of factors there.
template <class Op, class FactorsOf>
HWY_NOINLINE void apply_to_bands(const Op& shared_op, const TileRows& shared_rows,
                                 FactorsOf factors_of) {
  const Op op = shared_op;  // no store can alias a copy, so its constants stay in registers
  const TileRows rows = shared_rows;
  const auto* in = static_cast<const typename Op::In*>(rows.in);
  auto* out = static_cast<typename Op::Out*>(rows.out);
  int64_t number = 0;
  for (int64_t band = 0; band < rows.blocks_down; ++band) {
    const auto factor_at = factors_of(band);
    for (int64_t left = std::min(rows.block_rows, rows.count - band * rows.block_rows); left > 0;
         --left) {
      for (int64_t next = 0; next < rows.length; next += Op::width) {
        const int64_t at = std::min(next, rows.length - Op::width);
        prefetch_after<Cache::second>(in + at, Op::width, rows.ahead);
        op(
            in + at, [&](int64_t i) HWY_ATTR { return factor_at(at + i); }, out + at,
            rows.non_temporal, number + at);
      }
      in += rows.in_stride;
      out += rows.out_stride;
      number += rows.dense_stride();
    }
  }
}

/// Whether a vector of floats has one factor, which a shift of its column finds.
inline bool has_vectors_within_blocks(const TileRows& rows) {
  return rows.blocks_across == 1 ||
         (std::has_single_bit(uint64_t(rows.block_columns)) && rows.block_columns >= lanes<float>);
}

/// `rows.scales` holds each block's factor. Where a vector may span blocks, the factors are first
/// spread out to one for each column.
template <class Op>
void apply_scales(const Op& op, const TileRows& rows) {
  const auto block_width = uint64_t(rows.block_columns);
  const auto factors_in = [&](int64_t band) {
    return reinterpret_cast<const float*>(rows.scales) + band * rows.blocks_across;
  };
  if (has_vectors_within_blocks(rows)) {
    const int shift = bits_for(rows.block_columns);
    return apply_to_bands(op, rows, [&](int64_t band) HWY_ATTR {
      return [shift, factors = factors_in(band)](int64_t at)
                 HWY_ATTR { return splat<float>(factors[at >> shift]); };
    });
  }
  apply_to_bands(op, rows, [&](int64_t band) HWY_ATTR {
    const float* factors = factors_in(band);
    if (block_width > 1) {
      auto* spread = static_cast<float*>(rows.scratch);
      for (int64_t block = 0; block < rows.blocks_across; ++block) {
        for (uint64_t i = 0; i < block_width; i += lanes<float>)
          store<float>(splat<float>(factors[block]), spread + block * block_width + i);
      }
      factors = spread;
    }
    return [factors](int64_t at) HWY_ATTR { return load(factors + at); };
  });
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

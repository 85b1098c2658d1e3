/// Finds the scale of each block in a tile.
#if defined(NAN8_CPU_MEASURE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_MEASURE_INL
#undef NAN8_CPU_MEASURE_INL
#else
#define NAN8_CPU_MEASURE_INL
#endif

#include <algorithm>

#include "host/cpu/quantize/for_each_tile.hpp"
#include "host/cpu/simd/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

/// rules::ChooseScale on a vector.
HWY_INLINE Vec<int32_t> choose_scale(const rules::ChooseScale& rule, Vec<int32_t> amax) {
  const Vec<int32_t> a = hn::Min(amax, splat<int32_t>(rule.amax_limit));
  Vec<int32_t> scale;
  if (rule.rule == ScaleRule::exact) {
    scale = as<int32_t>(hn::Div(as<float>(a), splat<float>(rules::as_float(rule.bound))));
  } else if (rule.rule == ScaleRule::reciprocal) {
    scale =
        as<int32_t>(hn::Mul(as<float>(a), splat<float>(rules::as_float(rule.reciprocal_of_bound))));
  } else {
    const Vec<int32_t> lifted =
        as<int32_t>(hn::ConvertTo(Tag<float>(), hn::Max(a, splat<int32_t>(1))));
    const Vec<int32_t> normalized = select(hn::Lt(a, splat<int32_t>(f32::smallest_normal)),
                                           hn::Sub(lifted, splat<int32_t>(rule.subnormal_lift)), a);
    const Vec<int32_t> exponent = hn::Add(
        hn::ShiftRight<f32::mantissa_bits>(hn::Sub(normalized, splat<int32_t>(rule.subtrahend))),
        splat<int32_t>(f32::bias));
    scale = hn::ShiftLeft<f32::mantissa_bits>(
        hn::Min(hn::Max(exponent, splat<int32_t>(0)), splat<int32_t>(2 * f32::bias)));
  }
  scale = hn::Max(scale, splat<int32_t>(rule.min_scale));
  if (rule.rounds_to_bfloat16 == 0) return hn::Min(scale, splat<int32_t>(f32::largest));
  scale = hn::Min(scale, splat<int32_t>(rule.largest_bfloat16));
  const Vec<int32_t> is_odd = hn::And(hn::ShiftRight<16>(scale), splat<int32_t>(1));
  return hn::AndNot(splat<int32_t>(0xffff),
                    hn::Add(hn::Add(scale, splat<int32_t>(0x7fff)), is_odd));
}

/// Finds each block's amax by its rules::AmaxKey, in two stages. The first reads the tile and
/// leaves a few keys for each block, and the second folds those into one, for many blocks at a
/// time.
template <class T>
class Measure {
  using Bits = BitsOf<T>;
  using Key = Signed<Bits>;
  static constexpr Key key_of_zero = rules::AmaxKey<T>::zero;

 public:
  /// Writes `rows.scales`. With `Prefetches`, it also prefetches the next tile.
  template <bool Prefetches>
  static void run(const rules::ChooseScale rule, const TileRows& rows) {
    auto* keys = static_cast<Key*>(rows.scratch);
    const int64_t blocks = rows.blocks();
    const bool by_block = rows.blocks_across == 1 || rows.block_columns % lanes<Key> == 0;
    fold_strips<Prefetches>(rows, by_block ? rows.block_columns : lanes<Key>, keys);
    fold_runs(keys, blocks, by_block ? lanes<Key> : rows.block_columns);
    for (int64_t i = 0; i < blocks; i += lanes<Key>) {
      store<Key>(hn::Sub(load(keys + i), splat<Key>(key_of_zero)), keys + i);
    }
    for (int64_t i = 0; i < blocks; i += lanes<float>) {
      const Vec<float> amax = load_floats<T>(reinterpret_cast<const Bits*>(keys + i));
      store<uint32_t>(as<uint32_t>(choose_scale(rule, as<int32_t>(amax))), rows.scales + i);
    }
  }

  struct Survey {
    uint32_t amax;  ///< as float32 bits
    bool is_finite;
  };

  /// Looks at the tile as a whole.
  static Survey survey(const TileRows& rows) {
    Vec<Key> greatest = splat<Key>(key_of_zero);
    Vec<Key> any = greatest;
    for (int64_t row = 0; row < rows.count; ++row) {
      const Bits* x = static_cast<const Bits*>(rows.in) + row * rows.in_stride;
      for (int64_t next = 0; next < rows.length; next += 2 * lanes<Key>) {
        const Bits* at = x + std::min(next, rows.length - 2 * lanes<Key>);
        greatest = hn::Max(greatest, hn::Max(keys_at(at), keys_at(at + lanes<Key>)));
        any = hn::Or3(any, keys_at(at), keys_at(at + lanes<Key>));
      }
    }
    return {as_float32(Bits(hn::GetLane(max_of_lanes(greatest)) - key_of_zero)),
            hn::AllFalse(Tag<Key>(), hn::Lt(any, splat<Key>(0)))};
  }

  /// Makes NaN the scale of each block that rules::spoils_block names. Few tiles have one.
  static void mark_spoiled_blocks(Overflow overflow, const TileRows& rows) {
    for_each_run(rows, [&](int64_t block, int64_t row, int64_t column, int64_t count) {
      const Bits* x = static_cast<const Bits*>(rows.in) + row * rows.in_stride + column;
      Bits greatest = 0;
      for (int64_t i = 0; i < count; ++i)
        greatest = std::max<Bits>(greatest, x[i] & rules::AmaxKey<T>::mask);
      if (rules::spoils_block(as_float32(greatest), overflow)) rows.scales[block] = f32::nan;
    });
  }

 private:
  static constexpr uint32_t as_float32(Bits magnitude) {
    if constexpr (sizeof(T) == 8) {
      return rules::float64_to_float32(magnitude);
    } else {
      return rules::read_scale<T>(magnitude);
    }
  }

  static HWY_INLINE Vec<Key> keys_at(const Bits* x) {
    return as<Key>(
        hn::Add(hn::And(load(x), splat<Bits>(rules::AmaxKey<T>::mask)), splat<Bits>(key_of_zero)));
  }

  /// Cuts each band, which is a row of blocks, into strips of `width` columns, and leaves a vector
  /// of the greatest keys for each strip. A strip is a block, or else one vector wide.
  template <bool Prefetches>
  static HWY_INLINE void fold_strips(const TileRows rows, int64_t width, Key* keys) {
    const int64_t band_width = rows.blocks_across * rows.block_columns;
    const int64_t band_keys =
        width == rows.block_columns ? rows.blocks_across * lanes<Key> : band_width;
    for (int64_t top = 0; top < rows.count; top += rows.block_rows, keys += band_keys) {
      const Bits* band = static_cast<const Bits*>(rows.in) + top * rows.in_stride;
      const int64_t height = std::min(rows.block_rows, rows.count - top);
      Key* next = keys;
      for (int64_t left = 0; left < band_width; left += width, next += lanes<Key>) {
        const int64_t right = std::min(left + width, rows.length);
        Vec<Key> even = splat<Key>(key_of_zero);
        Vec<Key> odd = even;
        for (int64_t row = 0; row < height; ++row) {
          const Bits* x = band + row * rows.in_stride;
          int64_t at = left;
          for (; at + 2 * lanes<Key> <= right; at += 2 * lanes<Key>) {
            if constexpr (Prefetches)
              prefetch_after<Cache::second>(x + at, 2 * lanes<Key>, rows.ahead);
            even = hn::Max(even, keys_at(x + at));
            odd = hn::Max(odd, keys_at(x + at + lanes<Key>));
          }
          for (; at < right; at += lanes<Key>) {
            if constexpr (Prefetches) prefetch_after<Cache::second>(x + at, lanes<Key>, rows.ahead);
            even = hn::Max(even, keys_at(x + std::min(at, right - lanes<Key>)));
          }
        }
        store<Key>(hn::Max(even, odd), next);
      }
    }
  }

  /// Replaces `count` runs of `length` keys with the greatest of each.
  static void fold_runs(Key* keys, int64_t count, int64_t length) {
    for (; length % 2 == 0; length /= 2) {
      for (int64_t i = 0; 2 * i < count * length; i += lanes<Key>) {
        const Vec<Key> first = load(keys + 2 * i);
        const Vec<Key> second = load(keys + 2 * i + lanes<Key>);
        store<Key>(hn::Max(hn::ConcatEven(Tag<Key>(), second, first),
                           hn::ConcatOdd(Tag<Key>(), second, first)),
                   keys + i);
      }
    }
    for (int64_t i = 0; length > 1 && i < count; ++i) {
      const Key* run = keys + i * length;
      Vec<Key> best = hn::IfThenElseZero(hn::FirstN(Tag<Key>(), length % lanes<Key>), load(run));
      for (int64_t at = length % lanes<Key>; at < length; at += lanes<Key>) {
        best = hn::Max(best, load(run + at));
      }
      keys[i] = hn::GetLane(max_of_lanes(best));
    }
  }
};

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

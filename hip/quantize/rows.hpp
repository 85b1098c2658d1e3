/// The reader and the writer that move each lane's packs straight between memory and registers.
#pragma once

#include "hip/quantize/layout.hpp"
#include "nan8/rules/scaling.hpp"

namespace nan8::gpu_backend::quantization {

/// Whether a pack is moved a quad at a time.
template <class T, int N>
inline constexpr bool is_two_accesses = sizeof(T) >= 4 && N == 8;

/// `How` is non-temporal in the last pass over the input.
template <class T, Access How = Access::non_temporal>
class RowReader {
 public:
  using In = T;
  static constexpr bool needs_wide_rows = true;

  __device__ RowReader(const Matrix<const T>& from, const TileLayout&) : from_(from) {}

  template <int N>
  __device__ Pack<T, N> load(Place place) const {
    const T* address = from_.in_wide_row(place.row, place.column);
    if constexpr (is_two_accesses<T, N>) {  // they share cache lines, so the first keeps them
      Pack<T, N> pack;
      pack.set_quad(0, load_wide<4, Access::cached>(address));
      pack.set_quad(1, load_wide<4, How>(address + 4));
      return pack;
    } else {
      return load_wide<N, How>(address);
    }
  }

  template <int N>
  __device__ Pack<T, N> load_any(Place place, int size) const {
    return load_strided<N>(from_.at(place.row, place.column), from_.column_stride, size);
  }

 private:
  Matrix<const T> from_;
};

template <Access How, class T, int N>
__device__ inline void store_pack(T* to, Pack<T, N> pack) {
  if constexpr (is_two_accesses<T, N>) {
    store_wide<How>(to, pack.quad(0));
    store_wide<How>(to + 4, pack.quad(1));
  } else {
    store_wide<How>(to, pack);
  }
}

template <class T, int N>
__device__ inline void store_with_hint(T* to, Pack<T, N> pack, Flag non_temporal) {
  if (scalar_copy(non_temporal)) {
    keep_branch();
    store_pack<Access::non_temporal>(to, pack);
    keep_branch();
  } else {
    store_pack<Access::cached>(to, pack);
  }
}

template <class T>
class RowWriter {
 public:
  using Out = T;
  static constexpr bool needs_wide_rows = true;

  __device__ RowWriter(const Matrix<T>& to, const TileLayout&, Flag non_temporal)
      : to_(to), non_temporal_(non_temporal) {}

  template <int N>
  __device__ void store(Place place, Pack<T, N> pack) const {
    store_with_hint(to_.in_wide_row(place.row, place.column), pack, non_temporal_);
  }

  template <int N>
  __device__ void store_any(Place place, int size, Pack<T, N> pack) const {
    T* to = to_.at(place.row, place.column);
    if constexpr (sizeof(T) == 8 &&
                  N == 8) {  // a loop over its quads would copy too many registers
      store_strided(to, to_.column_stride, min_of(size, 4), pack.quad(0));
      if (size > 4)
        store_strided(to + 4 * to_.column_stride, to_.column_stride, size - 4, pack.quad(1));
    } else {
      store_strided(to, to_.column_stride, size / codes_in<T>, pack);
    }
  }

  __device__ void finish() const {}

 private:
  Matrix<T> to_;
  Flag non_temporal_;
};

/// What an input is held as: float64 is rounded to float32 at once.
template <class In>
using Held = std::conditional_t<sizeof(In) == 8, float, In>;

/// A lane's input. Wide packs are all loaded at the start, and held in registers. Narrow ones are
/// loaded whenever they are needed, the second time from the cache.
template <class Reader, int N>
struct HeldPacks {
  using In = typename Reader::In;
  using Value = Held<In>;

  const Reader reader;
  const LanePacks<N> packs;
  PackOf<Value, N> wide[most_packs];

  __device__ HeldPacks(const Reader& reader, const LanePacks<N>& packs)
      : reader(reader), packs(packs) {
    if constexpr (std::is_same_v<In, Value>) {
      packs.for_each_wide([&](int i, Place place) { wide[i] = reader.template load<N>(place); });
    } else {
      Pack<In, N> loaded[most_packs];
      packs.for_each_wide([&](int i, Place place) { loaded[i] = reader.template load<N>(place); });
      packs.for_each_wide([&](int i, Place) { wide[i] = values_of(loaded[i]); });
    }
  }

  static __device__ PackOf<Value, N> values_of(PackOf<In, N> pack) {
    if constexpr (std::is_same_v<In, Value>) {
      return pack;
    } else {
      Pack<float, N> rounded;
#pragma unroll
      for (int i = 0; i < N; ++i) rounded.words[i] = rules::float64_to_float32(pack.bits(i));
      return rounded;
    }
  }

  __device__ PackOf<Value, N> reload(Place place) const {
    return values_of(packs.are_narrow() ? reader.template load_any<N>(place, packs.size())
                                        : reader.template load<N>(place));
  }

  /// Calls `f(i, pack)` for each.
  template <class F>
  __device__ void for_each(F f) const {
    packs.for_each_wide([&](int i, Place) { f(i, wide[i]); });
    if (packs.are_narrow()) [[unlikely]]
      packs.for_each([&](int i, Place place) { f(i, reload(place)); });
  }
};

}  // namespace nan8::gpu_backend::quantization

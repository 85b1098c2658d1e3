/// Transposes squares of elements within the 128-bit sections of vectors.
#if defined(NAN8_CPU_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_TRANSPOSE_INL
#undef NAN8_CPU_TRANSPOSE_INL
#else
#define NAN8_CPU_TRANSPOSE_INL
#endif

#include <array>
#include <utility>

#include "host/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

template <class T>
inline constexpr int64_t section_lanes = 16 / sizeof(T);

/// One 128-bit section from each of the places `place(first)`, `place(first + section_lanes)`, ...
template <class D, class Place>
HWY_INLINE hn::Vec<D> load_sections(D d, const Place& place, int64_t first) {
  if constexpr (hn::MaxLanes(D()) == section_lanes<hn::TFromD<D>>) {
    return hn::LoadU(d, place(first));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_sections(half, place, first + int64_t(hn::MaxLanes(half))),
                       load_sections(half, place, first));
  }
}

/// Not a loop, because std::array's constructor is compiled for no instruction set.
template <class T, class Place, size_t... Row>
HWY_INLINE std::array<Vec<T>, sizeof...(Row)> load_rows(const Place& place,
                                                        std::index_sequence<Row...>) {
  return {load_sections(Tag<T>(), place, Row)...};
}

/// Lane `i` of vector `j` of the result is `place(i)[j]`.
template <class T, class Place>
HWY_INLINE std::array<Vec<T>, section_lanes<T>> load_transposed(const Place& place) {
  constexpr int64_t side = section_lanes<T>;
  const Tag<T> d;
  std::array<Vec<T>, side> rows = load_rows<T>(place, std::make_index_sequence<side>());
#pragma GCC unroll 4
  for (int64_t shuffled = 1; shuffled < side; shuffled *= 2) {
    const std::array<Vec<T>, side> before = rows;
#pragma GCC unroll 8
    for (int64_t i = 0; i < side / 2; ++i) {
      rows[2 * i] = hn::InterleaveLower(d, before[i], before[i + side / 2]);
      rows[2 * i + 1] = hn::InterleaveUpper(d, before[i], before[i + side / 2]);
    }
  }
  return rows;
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

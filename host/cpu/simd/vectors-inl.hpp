/// Short names for Highway's types, and the few operations that its version 1.0.3 lacks.
/// Like every -inl.hpp file, this is compiled once for each instruction set.
#if defined(NAN8_CPU_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NAN8_CPU_VECTORS_INL
#undef NAN8_CPU_VECTORS_INL
#else
#define NAN8_CPU_VECTORS_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <type_traits>

#include "host/cpu/runtime/tuning.hpp"

// For a function of many vector operations. The portable target spells each out lane by lane, so
// such a function has thousands of instructions there, and a call costs nothing beside them.
// Inlining it into every unrolled loop would take most of the library's compile time.
#undef NAN8_INLINE_IF_SIMD
#if HWY_TARGET == HWY_EMU128
#define NAN8_INLINE_IF_SIMD HWY_NOINLINE
#else
#define NAN8_INLINE_IF_SIMD HWY_INLINE
#endif

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
using Signed = std::make_signed_t<T>;
template <class T>
using Half = hwy::UnsignedFromSize<sizeof(T) / 2>;

template <class T>
inline constexpr int64_t lanes = hn::MaxLanes(Tag<T>());

/// How many 128-bit sections a vector has. Shuffles that stay within them cost the least.
inline constexpr int vector_sections = lanes<uint8_t> / 16;

template <class T, class Value>
HWY_INLINE Vec<T> splat(Value value) {
  return hn::Set(Tag<T>(), T(value));
}

template <class T>
HWY_INLINE Vec<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}

template <class T>
HWY_INLINE void store(Vec<T> v, T* to) {
  hn::StoreU(v, Tag<T>(), to);
}

/// For a non-temporal store, `to` must be aligned to a vector.
template <class T>
HWY_INLINE void store_vectors(Vec<T> v, T* to, bool non_temporal) {
  if (HWY_UNLIKELY(non_temporal)) {  // such a loop waits for memory, and has time for the jump
    hn::Stream(v, Tag<T>(), to);
  } else {
    store<T>(v, to);
  }
}

template <class T, size_t Count>
HWY_INLINE void store_vectors(const std::array<Vec<T>, Count>& vectors, T* to, bool non_temporal) {
  for (size_t i = 0; i < Count; ++i) store_vectors<T>(vectors[i], to + i * lanes<T>, non_temporal);
}

template <class T, class V>
HWY_INLINE Vec<T> as(V v) {
  return hn::BitCast(Tag<T>(), v);
}

/// `yes` where `mask` is set and `no` elsewhere, whatever the signedness of the mask.
template <class M, class V>
HWY_INLINE V select(M mask, V yes, V no) {
  return hn::IfThenElse(hn::RebindMask(hn::DFromV<V>(), mask), yes, no);
}

/// `yes` where the sign bit of `test` is set, and `no` elsewhere.
template <class V>
HWY_INLINE V if_negative(V test, V yes, V no) {
  using T = Signed<hn::TFromV<V>>;
  return select(hn::Lt(as<T>(test), splat<T>(0)), yes, no);
}

/// Min and Max of unsigned lanes, read as signed.
template <class V>
HWY_INLINE V signed_min(V a, V b) {
  using T = hn::TFromV<V>;
  return as<T>(hn::Min(as<Signed<T>>(a), as<Signed<T>>(b)));
}

template <class V>
HWY_INLINE V signed_max(V a, V b) {
  using T = hn::TFromV<V>;
  return as<T>(hn::Max(as<Signed<T>>(a), as<Signed<T>>(b)));
}

/// The upper, or lower, half of each lane of `first` and then of `second`.
template <class V>
HWY_INLINE auto upper_halves(V first, V second) {
  using T = Half<hn::TFromV<V>>;
  return hn::ConcatOdd(Tag<T>(), as<T>(second), as<T>(first));
}

template <class V>
HWY_INLINE auto lower_halves(V first, V second) {
  using T = Half<hn::TFromV<V>>;
  return hn::ConcatEven(Tag<T>(), as<T>(second), as<T>(first));
}

/// Word `i` of the result is word `Source(i)` of `v`. A word has 32 bits.
template <int Source(int)>
HWY_INLINE Vec<uint8_t> permute_words(Vec<uint8_t> v) {
  alignas(64) static constexpr auto order = [] {
    std::array<int32_t, lanes<uint32_t>> order{};
    for (int i = 0; i < lanes<uint32_t>; ++i) order[i] = Source(i);
    return order;
  }();
  return as<uint8_t>(
      hn::TableLookupLanes(as<uint32_t>(v), hn::SetTableIndices(Tag<uint32_t>(), order.data())));
}

/// The greatest of the signed lanes, in every lane.
template <class V>
HWY_INLINE V max_of_lanes(V v) {
  if constexpr (sizeof(hn::TFromV<V>) > 1) {
    return hn::MaxOfLanes(hn::DFromV<V>(), v);
  } else {
    const V pairs = hn::Max(v, as<int8_t>(hn::ShiftLeft<8>(as<int16_t>(v))));
    return splat<int8_t>(hn::GetLane(max_of_lanes(as<int16_t>(pairs))) >> 8);
  }
}

/// Levels of the cache, as __builtin_prefetch numbers them.
enum class Cache : uint8_t { second = 2, first = 3 };

/// Asks for the `count` elements that lie `distance` bytes after `at`.
template <Cache Level = Cache::first, class T>
HWY_INLINE void prefetch_after(const T* at, int64_t count,
                               int64_t distance = tuning::prefetch_bytes) {
  for (int64_t i = 0; i < count * int64_t{sizeof(T)}; i += tuning::cache_line) {
    __builtin_prefetch(reinterpret_cast<const char*>(at) + distance + i, 0, int(Level));
  }
}

}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

/// How a lane comes by its scales: by measuring the packs that it holds, or from the caller's
/// array. There is a class for each Sharing, and each has:
///
///   measure(held, choice), or else read(), and then
///   prepare(encoder)  turns scales into the encoder's factors; all lanes make these calls
///   factor(i, e)      that of element `e` in pack `i`
///   write()           stores measured scales
#pragma once

#include "hip/quantize/amax.hpp"
#include "hip/quantize/rows.hpp"
#include "hip/quantize/scale_array.hpp"

namespace nan8::gpu_backend::quantization {

template <Sharing How, class Encoder, int N>
class Scales;

/// All of a lane's packs are in one block. Each lane of the group works out the scale for itself.
template <class Encoder, int N>
class Scales<Sharing::all, Encoder, N> {
 public:
  __device__ Scales(const ScaleArray& array, const LanePacks<N>& packs)
      : array_(array), packs_(packs) {}

  template <class Reader>
  __device__ void measure(const HeldPacks<Reader, N>& held, const ScaleChoice& choice) {
    using T = Held<typename Reader::In>;
    GreatestKeys<T, 1> keys(choice.spoilers);
    held.for_each([&](int, Pack<T, N> pack) { keys.meet(pack); });
    scale_ = choice.scale_for<T>(greatest_in_group(keys.of_all(), packs_.layout.lanes_in_group));
  }

  __device__ void read() {
    if (packs_.has_any()) scale_ = array_.load(packs_.rows.block, packs_.columns.block);
  }

  __device__ void prepare(const Encoder& encoder) { factor_ = encoder.factor(scale_); }

  __device__ typename Encoder::Factor factor(int, int) const { return factor_; }

  __device__ void write() const {
    if ((threadIdx.x & (packs_.layout.lanes_in_group - 1)) == 0 && packs_.has_any())
      array_.store(packs_.rows.block, packs_.columns.block, scale_);
  }

 private:
  ScaleArray array_;
  LanePacks<N> packs_;
  uint32_t scale_ = 0;
  typename Encoder::Factor factor_;
};

/// For short blocks of one row, such as 1 by 128. A lane that took four packs of one block would
/// leave gaps between its neighbours' accesses and its own. So a cell is four such blocks, one
/// below the other, and a lane has a pack of each. The four scales still cost as much as one: lane
/// `i` of every four works out that of row `i`, and hands the factor to the other three.
template <class Encoder, int N>
class Scales<Sharing::each_pack, Encoder, N> {
 public:
  __device__ Scales(const ScaleArray& array, const LanePacks<N>& packs)
      : array_(array), packs_(packs) {}

  template <class Reader>
  __device__ void measure(const HeldPacks<Reader, N>& held, const ScaleChoice& choice) {
    using T = Held<typename Reader::In>;
    std::array<uint32_t, most_packs> keys;
    keys.fill(GreatestKeys<T, 1>::key_of_zero(choice.spoilers));
    held.for_each([&](int i, Pack<T, N> pack) {
      GreatestKeys<T, 1> of_pack(choice.spoilers);
      of_pack.meet(pack);
#pragma unroll
      for (int j = 0; j < most_packs; ++j) keys[j] = j == i ? of_pack.of_all() : keys[j];
    });
    keys = wave::reduce(keys, packs_.layout.lanes_in_group, Greater{});
    scale_ = choice.scale_for<T>(pick(keys, own_pack()));
  }

  __device__ void read() {
    if (has_block()) scale_ = array_.load(own_row(), packs_.columns.block);
  }

  __device__ void prepare(const Encoder& encoder) {
    const auto own = encoder.factor(scale_);
    factors_ = {wave::from_quad<0>(own), wave::from_quad<1>(own), wave::from_quad<2>(own),
                wave::from_quad<3>(own)};
  }

  __device__ typename Encoder::Factor factor(int i, int) const { return pick(factors_, i); }

  __device__ void write() const {
    if (packs_.layout.across.lane.of_lane() < most_packs && has_block())
      array_.store(own_row(), packs_.columns.block, scale_);
  }

 private:
  static_assert(most_packs == 4);

  /// `values[i]`. Registers can't be indexed at run time.
  template <class T>
  static __device__ T pick(const std::array<T, most_packs>& values, int i) {
    T value = values[0];
#pragma unroll
    for (int j = 1; j < most_packs; ++j) {
      const T other = values[j];
      if (j == i) value = other;
    }
    return value;
  }

  static __device__ int own_pack() { return int(threadIdx.x % most_packs); }
  __device__ int own_row() const { return packs_.rows.start + own_pack(); }
  __device__ bool has_block() const {
    return packs_.columns.start < packs_.columns.end && own_row() < packs_.rows.end;
  }

  ScaleArray array_;
  LanePacks<N> packs_;
  uint32_t scale_ = 0;
  std::array<typename Encoder::Factor, most_packs> factors_;
};

/// For blocks of one column, so that each element of a pack has its own scale. The tile's scales
/// are in shared memory, where each is worked out once.
template <class Encoder, int N>
class Scales<Sharing::each_column, Encoder, N> {
  using Factor = typename Encoder::Factor;

 public:
  __device__ Scales(const ScaleArray& array, const LanePacks<N>& packs)
      : array_(array), packs_(packs), table_(packs.layout) {}

  template <class Reader>
  __device__ void measure(const HeldPacks<Reader, N>& held, const ScaleChoice& choice) {
    using T = Held<typename Reader::In>;
    GreatestKeys<T, Pack<T, N>::word_count> keys(choice.spoilers);
    held.for_each([&](int, Pack<T, N> pack) { keys.meet(pack); });
    table_.reduce(keys);
    table_.for_each_entry([&](int entry) { table_[entry] = choice.scale_for<T>(table_[entry]); });
  }

  __device__ void read() {
    for_each_block([&](int entry, uint32_t row, uint32_t column) {
      table_[entry] = array_.load(row, column);
    });
  }

  __device__ void prepare(const Encoder& encoder) {
    __shared__ Factor of_entries[ColumnTable<N>::capacity];
    table_.for_each_entry([&](int entry) { of_entries[entry] = encoder.factor(table_[entry]); });
    __syncthreads();
#pragma unroll
    for (int e = 0; e < N; ++e) factors_[e] = of_entries[table_.own_entry() + e];
  }

  __device__ Factor factor(int, int e) const { return factors_[e]; }

  __device__ void write() const {
    for_each_block([&](int entry, uint32_t row, uint32_t column) {
      array_.store(row, column, table_[entry]);
    });
  }

 private:
  /// Calls `f` with each entry that is inside the matrix, and its scale's place in the array.
  template <class F>
  __device__ void for_each_block(F f) const {
    const TileLayout& layout = packs_.layout;
    const int width_bits = layout.across.group_bits + bits_for(N);
    table_.for_each_entry([&](int entry) {
      const Span rows = layout.down.span(blockIdx.y, entry >> width_bits);
      const int column = int(blockIdx.x << width_bits) + (entry & ((1 << width_bits) - 1));
      if (rows.start < rows.end && column < layout.across.extent) f(entry, rows.block, column);
    });
  }

  ScaleArray array_;
  LanePacks<N> packs_;
  ColumnTable<N> table_;
  std::array<Factor, size_t{N}> factors_;
};

}  // namespace nan8::gpu_backend::quantization

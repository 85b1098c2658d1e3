/// The reader and the writer for codes that are contiguous down a tile's columns. They pass the
/// tile through shared memory, so that global memory is still accessed in whole cache lines.
#pragma once

#include "hip/quantize/rows.hpp"

namespace nan8::gpu_backend::quantization {

/// A tile of codes in shared memory, column after column.
class Stage {
 public:
  /// The bytes from one column to the next. An odd number of words spreads a row over the banks.
  static constexpr int pitch = (1 << tuning::transposed_side_bits) + 4;

  /// A run is the piece of a column that a lane moves to or from global memory.
  using Run = Pack<uint8_t, tuning::pack_bytes>;

  __device__ explicit Stage(const TileLayout& layout)
      : columns_(layout.across.span_of_tile(blockIdx.x)),
        rows_(layout.down.span_of_tile(blockIdx.y)),
        lanes_(layout.lanes) {}

  __device__ uint8_t* at(Place place) const {
    return reinterpret_cast<uint8_t*>(words()) + (place.column - columns_.start) * pitch +
           (place.row - rows_.start);
  }

  /// Calls `f(words, address, size)` for each run of this lane, with its places in the stage and
  /// in `matrix`. Neighbouring lanes take neighbouring runs.
  template <class T, class F>
  __device__ void for_each_run(const Matrix<T>& matrix, F f) const {
    constexpr uint32_t runs_in_column = (1 << tuning::transposed_side_bits) / Run::size;
    const auto skipped = int(threadIdx.x % runs_in_column * Run::size);
    const int size = min_of(rows_.end - rows_.start - skipped, Run::size);
    if (size <= 0) return;
#pragma unroll 1
    for (uint32_t i = threadIdx.x / runs_in_column; int(i) < columns_.end - columns_.start;
         i += lanes_ / runs_in_column) {
      f(words() + (i * pitch + skipped) / 4,
        matrix.data + (columns_.start + i) * matrix.column_stride + uint32_t(rows_.start + skipped),
        size);
    }
  }

  static __device__ bool is_wide(const uint8_t* address, int size) {
    return size == Run::size && allows_wide_access(reinterpret_cast<uintptr_t>(address), Run::size);
  }

 private:
  static __device__ uint32_t* words() {
    __shared__ uint32_t stage[(pitch << tuning::transposed_side_bits) / 4];
    return stage;
  }

  Span columns_;
  Span rows_;
  uint32_t lanes_;
};

class TransposingWriter {
 public:
  using Out = uint8_t;
  static constexpr bool needs_wide_rows = false;

  __device__ TransposingWriter(const Matrix<Out>& to, const TileLayout& layout, Flag non_temporal)
      : to_(to), stage_(layout), non_temporal_(non_temporal) {}

  template <int N>
  __device__ void store(Place place, Pack<Out, N> codes) const {
#pragma unroll
    for (int e = 0; e < N; ++e) stage_.at(place)[e * Stage::pitch] = codes.bits(e);
  }

  template <int N>
  __device__ void store_any(Place place, int size, Pack<Out, N> codes) const {
    store_strided(stage_.at(place), Stage::pitch, size, codes);
  }

  __device__ void finish() const {
    __syncthreads();
    stage_.for_each_run(to_, [&](const uint32_t* words, Out* address, int size) {
      const Stage::Run run{{words[0], words[1], words[2], words[3]}};
      if (Stage::is_wide(address, size)) return store_with_hint(address, run, non_temporal_);
      store_strided(address, 1, size, run);
    });
  }

 private:
  Matrix<Out> to_;
  Stage stage_;
  Flag non_temporal_;
};

class TransposingReader {
 public:
  using In = uint8_t;
  static constexpr bool needs_wide_rows = false;

  __device__ TransposingReader(const Matrix<const In>& from, const TileLayout& layout)
      : stage_(layout) {
    constexpr int n = Stage::Run::size;
    stage_.for_each_run(from, [&](uint32_t* words, const In* address, int size) {
      const Stage::Run run = Stage::is_wide(address, size)
                                 ? load_wide<n, Access::non_temporal>(address)
                                 : load_strided<n>(address, 1, size);
#pragma unroll
      for (int i = 0; i < Stage::Run::word_count; ++i) words[i] = run.words[i];
    });
    __syncthreads();
  }

  template <int N>
  __device__ Pack<In, N> load(Place place) const {
    Pack<In, N> codes{};
#pragma unroll
    for (int e = 0; e < N; ++e) codes.set_bits(e, stage_.at(place)[e * Stage::pitch]);
    return codes;
  }

  template <int N>
  __device__ Pack<In, N> load_any(Place place, int size) const {
    return load_strided<N>(stage_.at(place), Stage::pitch, size);
  }

 private:
  Stage stage_;
};

}  // namespace nan8::gpu_backend::quantization

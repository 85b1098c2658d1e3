/// Turns a scaled call into tiles of contiguous rows, on as many threads as pay off.
#pragma once

#include "host/cpu/runtime/threads.hpp"
#include "host/plan/quantize/passes.hpp"

namespace nan8::cpu_backend {

/// A tile as the vector loops see it. Its rows are contiguous, and their length is a multiple of
/// `vector`; a tile that isn't so in memory is copied to a stage and padded with zeros. With one
/// block across any longer length will do, since a row's last vector may overlap the one before.
///
/// Where `in` or `out` is fp4, its rows are packed, start on a whole byte, and have a stride in
/// bytes. The loops that apply scales know only codes of a byte each. So fp4 is unpacked into
/// `codes` or packed from there, and fake_quantize passes through it, all within the cache.
struct TileRows {
  static constexpr int64_t vector = 64;  ///< the elements in the widest vector of bytes

  void* out;
  const void* in;
  int64_t out_stride;
  int64_t in_stride;
  int64_t count;
  int64_t length;
  int64_t block_rows;
  int64_t block_columns;  ///< `length`, if there is one block across
  int64_t blocks_across;
  int64_t blocks_down;
  uint32_t* scales;   ///< one for each block, row by row, and room for a vector more
  void* scratch;      ///< for each row of blocks, room for 8 bytes a column and a vector a block
  int64_t ahead;      ///< the bytes from `in` to the next tile's, or 0 not to prefetch
  bool non_temporal;  ///< whether to write with non-temporal stores

  const uint16_t* noise;  ///< one for each element, if the call rounds stochastically
  uint8_t* codes;         ///< room for one for each element, if the call asked for it
  uint32_t* factors;      ///< room like that of `scales`, which it is unless there are `codes`

  /// The stride of `noise` and `codes`.
  int64_t dense_stride() const { return round_up(length, vector); }

  int64_t blocks() const { return blocks_across * blocks_down; }

  /// The first and the second half of a trip through `codes`.
  TileRows into_codes() const {
    TileRows half = *this;
    half.out = codes;
    half.out_stride = dense_stride();
    half.non_temporal = false;
    return half;
  }

  TileRows out_of_codes() const {
    TileRows half = *this;
    half.in = codes;
    half.in_stride = dense_stride();
    half.ahead = 0;
    return half;
  }
};

/// Calls `f(block, row, column, count)` for each block's part of each row.
template <class F>
void for_each_run(const TileRows& rows, F f) {
  for (int64_t row = 0; row < rows.count; ++row) {
    int64_t block = row / rows.block_rows * rows.blocks_across;
    for (int64_t i = 0; i < rows.blocks_across; ++i, ++block) {
      const int64_t column = i * rows.block_columns;
      f(block, row, column, min_of(rows.block_columns, rows.length - column));
    }
  }
}

using TileKernel = Callback<const TileRows&>;

/// Cuts a call into tiles, and runs passes over them.
class TileWalk {
 public:
  struct Needs {
    int out_bytes;
    int in_bytes;
    bool codes;
    std::optional<NoiseSource> noise = std::nullopt;
  };

  TileWalk(const nan8_context& context, const ScaledOperands& operands, const Needs& needs);
  TileWalk(const TileWalk&) = delete;

  const TileGrid& tiles() const { return tiles_; }

  /// `measure` writes a tile's scales, and `apply` may overwrite them. Both run with the default
  /// rounding mode and with subnormals, whatever the caller has set.
  void run(Pass pass, TileKernel measure, TileKernel apply) const;

 private:
  class Worker;

  nan8_context context_;
  ScaledOperands operands_;
  std::array<int, max_operands> bytes_;
  TileGrid tiles_;
  bool needs_codes_;
  std::optional<rules::Philox> philox_;
};

}  // namespace nan8::cpu_backend

/// Turns a scaled call into tiles of contiguous rows, on as many threads as pay off.
#pragma once

#include "host/cpu/runtime/threads.hpp"
#include "host/plan/quantize/passes.hpp"

namespace nan8::cpu_backend {

/// A tile as the vector loops see it. Its rows are contiguous, and their length is a multiple of
/// `vector`; a tile that isn't so in memory is copied to a stage and padded with zeros. With one
/// block across any longer length will do, since a row's last vector may overlap the one before.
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
};

using TileKernel = Callback<const TileRows&>;

/// Cuts a call into tiles, and runs passes over them.
class TileWalk {
 public:
  TileWalk(const nan8_context& context, const ScaledOperands& operands, int out_bytes,
           int in_bytes);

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
};

}  // namespace nan8::cpu_backend

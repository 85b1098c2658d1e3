/// Moves a tile's scales between float32 in `TileRows::scales` and the caller's array.
#pragma once

#include <atomic>

#include "host/cpu/quantize/for_each_tile.hpp"
#include "host/cpu/runtime/strided_copy.hpp"

namespace nan8::cpu_backend {

/// An atomic maximum, for a value that other threads raise too.
template <class Stored>
void raise_to(Stored& place, Stored value) {
  const std::atomic_ref shared(place);
  Stored seen = shared.load(std::memory_order_relaxed);
  while (seen < value && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
}

/// Reads, writes or raises the caller's scales, as `pass` needs. `stage` has room for 2 bytes each.
void exchange_scales(Pass pass, const ScaledOperands& operands, const Tile& tile,
                     const TileRows& rows, void* stage, StridedCopy copy);

}  // namespace nan8::cpu_backend

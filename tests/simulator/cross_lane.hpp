/// The cross-lane instructions that rocPRIM's warp primitives use, after AMD's ISA manuals.
#pragma once

#include <bit>
#include <cassert>
#include <cstdint>

#include "tests/simulator/scheduler.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): these are the names that HIP reserves

inline unsigned __builtin_amdgcn_wavefrontsize() { return simulator::target.wave_size; }
inline int __lane_id() { return int(threadIdx.x) % simulator::target.wave_size; }

namespace simulator {

/// A lane without a source gets garbage.
inline int read_lane(int value, int source) {
  const Wave& wave = exchange(value);
  return source >= 0 ? wave.value.at(source) : int(garbage());
}

inline int dpp_source(int lane, int control) {
  const int row = lane & ~15;
  const int amount = control & 15;
  if (control < 0x100) return (lane & ~3) + (control >> 2 * (lane & 3) & 3);   // quad_perm
  if (control >> 4 == 0x11) return lane - amount >= row ? lane - amount : -1;  // row_shr
  if (control >> 4 == 0x12) return row + ((lane - amount) & 15);               // row_ror
  if (control == 0x140) return lane ^ 15;                                      // row_mirror
  if (control == 0x141) return lane ^ 7;                                       // row_half_mirror
  assert(target.wave_size == 64 && "RDNA has no row broadcasts");
  if (control == 0x142) return row - 1;  // row_bcast:15
  assert(control == 0x143 && "this DPP control isn't modelled");
  return lane >= 32 ? 31 : -1;  // row_bcast:31
}

}  // namespace simulator

inline int __builtin_amdgcn_mov_dpp(int value, int control, int, int, bool) {
  return simulator::read_lane(value, simulator::dpp_source(__lane_id(), control));
}

inline int __builtin_amdgcn_ds_swizzle(int value, int pattern) {
  assert(pattern < 0x8000 && "only the bit-mask mode is modelled");
  const int within = ((__lane_id() & pattern) | pattern >> 5) ^ pattern >> 10;
  return simulator::read_lane(value, (__lane_id() & 32) + (within & 31));
}

inline int __builtin_amdgcn_ds_bpermute(int address, int value) {
  return simulator::read_lane(value, address / 4 % simulator::target.wave_size);
}

inline int __shfl(int value, int source, int width) {
  return simulator::read_lane(value, (__lane_id() & -width) + (source & (width - 1)));
}

inline int __shfl_up(int value, unsigned delta, int width) {
  const int lane = __lane_id();
  return simulator::read_lane(value, lane % width >= int(delta) ? lane - int(delta) : lane);
}

inline int __shfl_down(int value, unsigned delta, int width) {
  const int lane = __lane_id();
  return simulator::read_lane(value, lane % width + int(delta) < width ? lane + int(delta) : lane);
}

inline int __shfl_xor(int value, int mask, int width) {
  const int lane = __lane_id();
  return simulator::read_lane(value, (lane ^ mask) < (lane & -width) + width ? lane ^ mask : lane);
}

inline int __builtin_amdgcn_readfirstlane(int value) {
  const simulator::Wave& wave = simulator::exchange(value);
  return wave.value.at(std::countr_zero(wave.active));
}

inline int __builtin_amdgcn_readlane(int value, int lane) {
  return simulator::read_lane(value, lane);
}

inline uint64_t __builtin_amdgcn_ballot_w64(bool vote) {
  const simulator::Wave& wave = simulator::exchange(vote ? 1 : 0);
  uint64_t votes = 0;
  for (int lane = 0; lane < simulator::target.wave_size; ++lane)
    votes |= uint64_t{wave.value.at(lane) != 0} << lane;
  return votes & wave.active;
}

inline void __builtin_amdgcn_wave_barrier() { simulator::exchange(0); }
inline void __builtin_amdgcn_fence(int, const char*) {}

// rocPRIM's headers mention the rest. Nothing that nan8 uses calls them, so none is defined.
uint64_t __ballot(int);
int __any(int);
int __all(int);
int __builtin_amdgcn_mbcnt_lo(unsigned, unsigned);
int __builtin_amdgcn_mbcnt_hi(unsigned, unsigned);
int __builtin_amdgcn_ds_permute(int, int);

// NOLINTEND(bugprone-reserved-identifier)

#include "host/cpu/runtime/noise.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/runtime/noise.cpp"
#include <hwy/foreach_target.h>

#include "host/cpu/runtime/isa.hpp"
#include "host/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nan8::cpu_backend::HWY_NAMESPACE {
namespace {

using rules::Philox;
using Words = Vec<uint64_t>;

/// Each round waits for the last one's multiplications, so several vectors of draws go side by
/// side: as many as the registers hold.
constexpr int side_by_side = HWY_TARGET == HWY_EMU128 ? 1 : HWY_TARGET == HWY_AVX2 ? 3 : 4;
constexpr int64_t batch_draws = side_by_side * lanes<uint64_t>;
constexpr int64_t batch_pieces = batch_draws * Philox::pieces;

/// The first and the last 64 bits of one draw in each lane.
struct Draws {
  Words low;
  Words high;
};

/// rules::Philox::draw. Each 32-bit word has a 64-bit lane to itself, whose upper half is garbage.
/// A multiplication reads only the lower half and fills the lane, so nothing has to be shuffled.
template <class NumbersOf>
HWY_INLINE std::array<Draws, side_by_side> draw(const Philox& philox, NumbersOf numbers_of) {
  const auto multiply = [](Words x, uint32_t by)
                            HWY_ATTR { return hn::MulEven(as<uint32_t>(x), splat<uint32_t>(by)); };
  const auto mix = [](Words product, Words x, uint32_t key) HWY_ATTR {
    return hn::Xor3(hn::ShiftRight<32>(product), x, as<uint64_t>(splat<uint32_t>(key)));
  };
  const auto join = [](Words low, Words high) HWY_ATTR {
    return as<uint64_t>(hn::OddEven(as<uint32_t>(hn::ShiftLeft<32>(high)), as<uint32_t>(low)));
  };

  std::array<Words, 4> states[side_by_side];
#pragma GCC unroll 4
  for (int i = 0; i < side_by_side; ++i) {
    const Words numbers = numbers_of(i);
    states[i] = {numbers, hn::ShiftRight<32>(numbers), splat<uint64_t>(philox.step),
                 splat<uint64_t>(philox.step >> 32)};
  }
#pragma GCC unroll 10
  for (int round = 0; round < Philox::rounds; ++round) {
    const std::array<uint32_t, 2> key = philox.round_key(round);
#pragma GCC unroll 4
    for (std::array<Words, 4>& x : states) {
      const Words first = multiply(x[0], Philox::first_multiplier);
      const Words second = multiply(x[2], Philox::second_multiplier);
      x = {mix(second, x[1], key[0]), second, mix(first, x[3], key[1]), first};
    }
  }
  std::array<Draws, side_by_side> draws;
#pragma GCC unroll 4
  for (int i = 0; i < side_by_side; ++i) {
    draws[i] = {join(states[i][0], states[i][1]), join(states[i][2], states[i][3])};
  }
  return draws;
}

/// Writes `batches` whole batches, from draw number `first` on.
HWY_NOINLINE void write_batches(Philox philox, uint64_t first, int64_t batches, uint16_t* out) {
  // The even lanes take the first half of a vector's draws and the odd lanes the second half, so
  // that interleaving within 128-bit sections puts them in order.
  const Tag<uint64_t> d;
  const Words lane = hn::Iota(d, 0);
  const Words order =
      hn::Add(hn::ShiftRight<1>(lane), hn::OddEven(splat<uint64_t>(vector_sections), hn::Zero(d)));
  for (; batches > 0; --batches, first += batch_draws) {
    const auto numbers_of = [&](int i) HWY_ATTR {
      return hn::Add(order, splat<uint64_t>(first + i * lanes<uint64_t>));
    };
#pragma GCC unroll 4
    for (const auto& [low, high] : draw(philox, numbers_of)) {
      store<uint16_t>(as<uint16_t>(hn::InterleaveLower(d, low, high)), out);
      store<uint16_t>(as<uint16_t>(hn::InterleaveUpper(d, low, high)), out + lanes<uint16_t>);
      out += 2 * lanes<uint16_t>;
    }
  }
}

void write_consecutive(const Philox& philox, int64_t position, int64_t count, uint16_t* out) {
  while (count > 0) {
    const int64_t skipped = position % Philox::pieces;
    int64_t written = count / batch_pieces * batch_pieces;
    if (skipped == 0 && written > 0) {
      write_batches(philox, position / Philox::pieces, written / batch_pieces, out);
    } else {
      uint16_t batch[batch_pieces];
      write_batches(philox, position / Philox::pieces, 1, batch);
      written = std::min(count, batch_pieces - skipped);
      std::copy_n(batch + skipped, written, out);
    }
    position += written;
    count -= written;
    out += written;
  }
}

/// Each element takes a draw of its own.
void write_strided(Philox philox, int64_t position, int64_t stride, int64_t count, uint16_t* out) {
  for (int64_t first = 0; first < count; first += batch_draws) {
    uint64_t positions[batch_draws];
    for (int64_t i = 0; i < batch_draws; ++i) positions[i] = position + (first + i) * stride;
    const auto positions_of = [&](int i) HWY_ATTR { return load(positions + i * lanes<uint64_t>); };
    const auto draws =
        draw(philox, [&](int i) HWY_ATTR { return hn::ShiftRight<3>(positions_of(i)); });

    uint64_t pieces[batch_draws];
    for (int i = 0; i < side_by_side; ++i) {
      const Words half =
          select(hn::TestBit(positions_of(i), splat<uint64_t>(4)), draws[i].high, draws[i].low);
      const Words shift = hn::ShiftLeft<4>(hn::And(positions_of(i), splat<uint64_t>(3)));
      store<uint64_t>(hn::Shr(half, shift), pieces + i * lanes<uint64_t>);
    }
    std::copy_n(pieces, std::min(batch_draws, count - first), out + first);
  }
}

void write_noise(const Philox& philox, int64_t position, int64_t stride, int64_t count,
                 uint16_t* out) {
  if (stride == 1) return write_consecutive(philox, position, count, out);
  write_strided(philox, position, stride, count, out);
}

}  // namespace
}  // namespace nan8::cpu_backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nan8::cpu_backend {

WriteNoise noise_writer(const nan8_context& context) {
  return pick_build(context, NAN8_BUILDS_OF(write_noise));
}

}  // namespace nan8::cpu_backend
#endif

/// The chip that is simulated: its name, its wave size and its fp8 and fp4 instructions. Whatever
/// AMD's manuals and others' measurements leave open is drawn at random on every use.
#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "tests/simulator/fp8_instructions.hpp"
#include "tests/simulator/scheduler.hpp"

#ifdef __GFX9__
const simulator::Target simulator::target{NAN8_ARCHITECTURES, 64};
#else
const simulator::Target simulator::target{NAN8_ARCHITECTURES, 32};
#endif

#if defined(__gfx942__) || defined(__gfx950__) || defined(__GFX12__)
namespace {

using simulator::garbage;

enum class Chip : uint8_t { gfx942, gfx950, gfx12 };
#if defined(__gfx942__)
constexpr Chip chip = Chip::gfx942;
#elif defined(__gfx950__)
constexpr Chip chip = Chip::gfx950;
#else
constexpr Chip chip = Chip::gfx12;
#endif

class Instruction {
 public:
  explicit Instruction(int mantissa_bits) : is_e5m2_(mantissa_bits == 2) {
    const int bias = (is_e5m2_ ? 15 : 7) + (chip == Chip::gfx942 ? 1 : 0);
    const int ocp_overflow = is_e5m2_ ? 0x7c : 0x7f;
    overflow_ = chip == Chip::gfx942 ? 0x80 : ocp_overflow;
    double step = std::ldexp(1, 1 - bias - mantissa_bits);
    values_.push_back(0);
    for (int code = 0; code < overflow_; ++code) {
      if (code >= 2 << mantissa_bits && code % (1 << mantissa_bits) == 0) step *= 2;
      values_.push_back(values_.back() + step);
    }
  }

  int encode_pair(float first, float second, int old, bool upper_word) const {
    const uint32_t pair = encode(first) | encode(second) << 8;
    return int(upper_word ? (old & 0xffff) | pair << 16 : (old & 0xffff0000) | pair);
  }

  std::array<float, 2> decode_pair(int codes, bool upper_word) const {
    const int pair = upper_word ? codes >> 16 : codes;
    return {decode(pair & 0xff), decode(pair >> 8 & 0xff)};
  }

 private:
  uint32_t encode(float x) const {
    if (std::isnan(x)) return nan_code();
    const double size = std::fabs(x);
    int code = std::min(int(std::ranges::lower_bound(values_, size) - values_.begin()), overflow_);
    if (code > 0) {
      const double middle = (values_[code - 1] + values_[code]) / 2;
      if (size < middle || (size == middle && code % 2 == 1)) --code;
    }
    if (chip == Chip::gfx942 && code == 0) return 0;
    if (chip == Chip::gfx950 && code == overflow_ && !is_e5m2_) return nan_code();
    return code | (std::signbit(x) ? 0x80 : 0);
  }

  uint32_t nan_code() const {
    if (chip == Chip::gfx942) return 0x80;
    if (chip == Chip::gfx12) return is_e5m2_ ? 0xfe : 0xff;
    return (garbage() >> 24 & 0x80) | (is_e5m2_ ? 0x7d + garbage() % 3 : 0x7f);
  }

  float decode(int code) const {
    const int size = chip == Chip::gfx942 && code == 0x80 ? 0x80 : code & 0x7f;
    const float sign = code >= 0x80 ? -1 : 1;
    if (size < overflow_) return sign * float(values_[size]);
    if (size == 0x7c) return sign * INFINITY;
    return std::bit_cast<float>(garbage() | (chip == Chip::gfx12 ? 0xff800001 : 0x7f800001));
  }

  bool is_e5m2_;
  int overflow_;
  std::vector<double> values_;  // by code, up to the one that overflows
};

const Instruction& e4m3() {
  static const Instruction instruction(3);
  return instruction;
}

const Instruction& e5m2() {
  static const Instruction instruction(2);
  return instruction;
}

}  // namespace

int __builtin_amdgcn_cvt_pk_fp8_f32(float first, float second, int old, bool upper_word) {
  return e4m3().encode_pair(first, second, old, upper_word);
}
int __builtin_amdgcn_cvt_pk_bf8_f32(float first, float second, int old, bool upper_word) {
  return e5m2().encode_pair(first, second, old, upper_word);
}
std::array<float, 2> __builtin_amdgcn_cvt_pk_f32_fp8(int codes, bool upper_word) {
  return e4m3().decode_pair(codes, upper_word);
}
std::array<float, 2> __builtin_amdgcn_cvt_pk_f32_bf8(int codes, bool upper_word) {
  return e5m2().decode_pair(codes, upper_word);
}
#endif

#ifdef __gfx950__
namespace {

constexpr std::array<double, 8> fp4_values{0, 0.5, 1, 1.5, 2, 3, 4, 6};

/// Only a scale's exponent counts. What the lowest and the highest one do is open, and gives NaN.
double power_of_two(float scale) {
  return std::isnormal(scale) ? std::ldexp(1, std::ilogb(scale)) : NAN;
}

/// Finite values saturate. Reports disagree on what a NaN gives, and none tells of an Inf.
uint32_t encode_fp4(double x) {
  if (!std::isfinite(x)) return garbage() >> 28;
  uint32_t code = 0;
  for (; code < 7; ++code) {
    const double middle = (fp4_values.at(code) + fp4_values.at(code + 1)) / 2;
    if (std::fabs(x) < middle || (std::fabs(x) == middle && code % 2 == 0)) break;
  }
  return code | (std::signbit(x) ? 8 : 0);
}

float decode_fp4(uint32_t code, float scale) {
  return float(((code & 8) != 0 ? -1 : 1) * fp4_values.at(code & 7) * power_of_two(scale));
}

}  // namespace

unsigned __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(unsigned old, float first, float second,
                                                  float scale, int byte) {
  const double divisor = power_of_two(scale);
  const uint32_t pair = encode_fp4(first / divisor) | encode_fp4(second / divisor) << 4;
  return (old & ~(0xffU << 8 * byte)) | pair << 8 * byte;
}
std::array<float, 2> __builtin_amdgcn_cvt_scalef32_pk_f32_fp4(unsigned codes, float scale,
                                                              int byte) {
  return {decode_fp4(codes >> 8 * byte, scale), decode_fp4(codes >> (8 * byte + 4), scale)};
}
#endif

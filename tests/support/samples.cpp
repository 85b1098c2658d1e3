#include "tests/support/samples.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace nan8::testing {
namespace {

constexpr auto numbers = [] {
  std::array<DType, NAN8_UINT64> types{};
  for (size_t i = 0; i < types.size(); ++i) types[i] = DType(i + 1);
  return types;
}();

uint64_t all_bits(DType type) {
  return type == DType::boolean ? 1 : ~uint64_t{0} >> (64 - 8 * oracle::bytes(type));
}

}  // namespace

std::span<const DType> float_types() { return number_types().first(NAN8_FLOAT8_E5M2FNUZ); }
std::span<const DType> number_types() { return numbers; }

Codes every_code(DType type) {
  Codes codes(all_bits(type) + 1);
  std::iota(codes.begin(), codes.end(), 0);
  return codes;
}

Codes edge_codes(DType type) {
  const uint64_t sign = all_bits(type) / 2 + 1;
  const uint64_t top = oracle::identity(Side::min, type, NanPolicy::propagate);
  Codes codes;
  for (const uint64_t code :
       {uint64_t{0}, uint64_t{1}, oracle::code(type, 1), top - 1, top, top + 1,
        oracle::identity(Side::min, type, NanPolicy::ignore), sign - 1}) {
    codes.push_back(code & all_bits(type));
    codes.push_back((code ^ sign) & all_bits(type));
  }
  return codes;
}

Codes codes_of(DType type, std::initializer_list<Real> values) {
  Codes codes;
  for (const Real value : values) codes.push_back(oracle::code(type, value));
  return codes;
}

int64_t size_of(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

int64_t Random::between(int64_t low, int64_t high) {
  const auto count = uint64_t(high - low + 1);
  if (tape_.empty() || count > 256) return low + int64_t(bits() % count);
  return low + int64_t(std::exchange(tape_, tape_.subspan(1))[0] % count);
}

int64_t Random::length(int64_t most) {
  const int64_t low = int64_t{1} << between(0, int(std::bit_width(uint64_t(most))) - 1);
  return between(low, std::min(2 * low, most));
}

Codes Random::codes(DType type, int64_t count) {
  const Codes edges = edge_codes(type);
  const Codes few{among(edges), among(edges), bits() & all_bits(type)};
  const int64_t style = between(0, 5);
  const int64_t edge_rarity = one_in(2) ? count + 1 : length(1000);
  Codes codes(count);
  for (int64_t i = 0; i < count; ++i) {
    uint64_t code = bits() & all_bits(type);
    if (style == 0) code = among(few);
    if (style == 1) code = among(edges);
    if (style == 2)
      code = uint64_t(double(i) / double(count) * double(edges[6] & all_bits(type) / 2));
    if (style > 3 && std::isnan(oracle::value(type, code))) code = 0;
    codes[i] = one_in(edge_rarity) ? among(edges) : code;
  }
  return codes;
}

Shape Random::shape(int most_rank, int64_t most_elements) {
  Shape shape(between(1, most_rank));
  for (int64_t& extent : shape) {
    extent = length(std::max<int64_t>(most_elements, 1));
    most_elements /= extent;
  }
  std::ranges::shuffle(shape, bits_);
  return shape;
}

Shape Random::axes(int64_t rank) {
  Shape axes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (one_in(2)) axes.push_back(one_in(2) ? axis : axis - rank);
  }
  std::ranges::shuffle(axes, bits_);
  return axes;
}

Shape Random::strides(const Shape& shape, bool may_repeat) {
  std::vector<size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (one_in(3)) std::ranges::shuffle(order, bits_);
  Shape strides(shape.size());
  int64_t stride = one_in(8) ? between(2, 3) : 1;
  for (const size_t axis : order) {
    if (may_repeat && one_in(10)) continue;
    strides[axis] = one_in(8) ? -stride : stride;
    stride = stride * std::max<int64_t>(shape[axis], 1) + (one_in(4) ? between(1, 16) : 0);
  }
  return strides;
}

}  // namespace nan8::testing

#include "tests/support/array.hpp"

#include <algorithm>
#include <cstring>

namespace nan8::testing {
namespace {

// AddressSanitizer guards better, and catches reads too.
#ifdef __SANITIZE_ADDRESS__
constexpr int64_t guard_bytes = 0;
#else
constexpr int64_t guard_bytes = 256;
#endif

}  // namespace

std::ostream& operator<<(std::ostream& out, const Layout& layout) {
  return out << "shape " << ::testing::PrintToString(layout.shape) << " strides "
             << ::testing::PrintToString(layout.strides) << " skew " << layout.skew;
}

Shape row_major(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t i = shape.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * shape[i - 1];
  return strides;
}

std::vector<int64_t> offsets_of(const Shape& shape, const Shape& strides) {
  std::vector<int64_t> offsets{0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<int64_t> finer;
    finer.reserve(offsets.size() * shape[axis]);
    for (const int64_t outer : offsets) {
      for (int64_t i = 0; i < shape[axis]; ++i) finer.push_back(outer + i * strides[axis]);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

Array::Array(const Backend& backend, DType type, Layout layout, const Codes& codes)
    : backend_(&backend), type_(type), layout_(std::move(layout)) {
  const int bytes = oracle::bytes(type);
  places_ = offsets_of(shape(), layout_.strides.empty() ? row_major(shape()) : layout_.strides);
  if (codes.size() != places_.size()) throw std::logic_error("the codes don't fit the shape");
  int64_t lowest = 0;
  int64_t highest = 0;
  for (int64_t& place : places_) {
    place *= bytes;
    lowest = std::min(lowest, place);
    highest = std::max(highest, place);
  }
  origin_ = guard_bytes + layout_.skew * bytes - lowest;
  initial_.resize(origin_ + highest + bytes + guard_bytes);
  uint32_t noise = initial_.size();
  for (std::byte& byte : initial_) byte = std::byte((noise = noise * 1664525 + 1013904223) >> 24);
  write(initial_, codes);
  codes_ = read(initial_);
  memory_ = backend.allocate(initial_.size());
  backend.copy(memory_.get(), initial_.data(), initial_.size());
}

Array Array::expecting(const Backend& backend, DType type, Layout layout, Codes expected) {
  Codes wrong = expected;
  for (uint64_t& code : wrong) code = ~code;
  Array array(backend, type, std::move(layout), wrong);
  for (uint64_t& code : expected) code &= ~uint64_t{0} >> (64 - 8 * oracle::bytes(type));
  array.expected_ = std::move(expected);
  return array;
}

::testing::AssertionResult Array::holds(const Codes& expected) const {
  const std::vector<std::byte> actual = download();
  const Codes found = read(actual);
  const auto [got, wanted] = std::ranges::mismatch(found, expected);
  if (got != found.end()) {
    return ::testing::AssertionFailure()
           << "element " << got - found.begin() << " of " << oracle::name(type_) << ' ' << layout_
           << (::testing::Message() << std::hex << " is 0x" << *got << ", not 0x" << *wanted);
  }
  std::vector<std::byte> allowed = initial_;
  write(allowed, found);
  if (actual == allowed) return ::testing::AssertionSuccess();
  const int64_t stray = std::ranges::mismatch(actual, allowed).in1 - actual.begin();
  return ::testing::AssertionFailure()
         << "a stray write at byte " << stray - origin_ << " of " << layout_;
}

std::vector<std::byte> Array::download() const {
  std::vector<std::byte> bytes(initial_.size());
  backend_->copy(bytes.data(), memory_.get(), bytes.size());
  return bytes;
}

Codes Array::read(const std::vector<std::byte>& bytes) const {
  const int size = oracle::bytes(type_);
  const std::byte* origin = bytes.data() + origin_;
  Codes codes(places_.size());
  for (size_t i = 0; i < codes.size(); ++i) std::memcpy(&codes[i], origin + places_[i], size);
  return codes;
}

void Array::write(std::vector<std::byte>& bytes, const Codes& codes) const {
  const int size = oracle::bytes(type_);
  std::byte* origin = bytes.data() + origin_;
  for (size_t i = 0; i < codes.size(); ++i) std::memcpy(origin + places_[i], &codes[i], size);
}

}  // namespace nan8::testing

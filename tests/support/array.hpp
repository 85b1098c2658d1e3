/// A tensor in a back end's memory, with random bytes around it and in its gaps.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "tests/support/backend.hpp"
#include "tests/support/samples.hpp"

namespace nan8::testing {

struct Layout {
  Shape shape;
  Shape strides = {};  ///< none means row-major
  int64_t skew = 0;    ///< elements past an aligned address
};

std::ostream& operator<<(std::ostream& out, const Layout& layout);

class Array {
 public:
  Array(const Backend& backend, DType type, Layout layout, const Codes& codes);

  /// An output that starts with the complement of every bit that it should end with.
  static Array expecting(const Backend& backend, DType type, Layout layout, Codes expected);

  DType type() const { return type_; }
  const Shape& shape() const { return layout_.shape; }
  void* data() const { return memory_.get() + origin_; }
  Input in() const { return {data(), type_, layout_.shape, layout_.strides}; }
  Output out() const { return {data(), type_, layout_.shape, layout_.strides}; }

  /// In row-major order, as they were given. Where elements repeat, the last one given counts.
  const Codes& codes() const { return codes_; }

  /// Whether the elements are now `expected`, and no other byte has changed.
  ::testing::AssertionResult holds(const Codes& expected) const;
  ::testing::AssertionResult is_as_expected() const { return holds(expected_); }
  ::testing::AssertionResult has_intact_guards() const { return holds(read(download())); }

 private:
  std::vector<std::byte> download() const;
  Codes read(const std::vector<std::byte>& bytes) const;
  void write(std::vector<std::byte>& bytes, const Codes& codes) const;

  const Backend* backend_;
  DType type_;
  Layout layout_;
  std::vector<int64_t> places_;  // of each element, in bytes from the origin
  int64_t origin_ = 0;
  std::vector<std::byte> initial_;
  Memory memory_;
  Codes codes_;
  Codes expected_;
};

/// The offset of each element, in row-major order.
std::vector<int64_t> offsets_of(const Shape& shape, const Shape& strides);

Shape row_major(const Shape& shape);

}  // namespace nan8::testing

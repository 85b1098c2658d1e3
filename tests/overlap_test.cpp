/// A call is refused for overlap exactly if listing its operands' bytes finds one.
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "tests/support/array.hpp"

namespace nan8::testing {
namespace {

/// A view at `first` elements from the middle of some memory.
struct Strided {
  DType type;
  Shape shape;
  Shape strides;
  int64_t first;

  std::vector<int64_t> bytes() const {
    std::vector<int64_t> all;
    const int width = oracle::bytes(type);
    for (const int64_t offset : offsets_of(shape, strides)) {
      for (int i = 0; i < width; ++i) all.push_back((first + offset) * width + i);
    }
    return all;
  }

  template <class Void>
  View<Void> in(std::vector<int64_t>& memory) const {
    auto* middle = reinterpret_cast<char*>(memory.data() + memory.size() / 2);
    return {middle + first * oracle::bytes(type), type, shape, strides};
  }
};

Strided any_view(Random& random, DType type, const Shape& shape) {
  Shape strides(shape.size());
  const int64_t unit = random.between(1, 3);
  for (int64_t& stride : strides) {
    stride = unit * (random.length(40) - (random.one_in(30) ? 1 : 0)) * (random.one_in(4) ? -1 : 1);
  }
  return {type, shape, strides, random.between(-20, 20)};
}

/// What the message of a call should say, or nothing if it should succeed.
std::string expected_refusal(const Strided& out, const Strided& x, bool may_be_the_input) {
  const std::vector<int64_t> written = out.bytes();
  const std::vector<int64_t> read = x.bytes();
  const std::set<int64_t> distinct(written.begin(), written.end());
  if (distinct.size() < written.size()) return "overlaps itself";
  if (may_be_the_input && written == read) return "";
  const auto is_written = [&](int64_t byte) { return distinct.contains(byte); };
  return std::ranges::any_of(read, is_written) ? "overlaps x at" : "";
}

template <class Call>
std::string refusal_of(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Overlap, AgreesWithAListOfTheBytes) {
  Random random(31);
  std::vector<int64_t> memory(1 << 15);
  std::map<std::string, int> seen;
  for (int round = 0; round < 20000; ++round) {
    const Shape shape = random.shape(4, 40);
    const Strided x = any_view(random, random.among(one_type_per_width), shape);
    const bool reduces = random.one_in(2);
    const DType index_type = random.one_in(2) ? DType::int32 : DType::int64;
    Strided out = reduces ? any_view(random, index_type, {shape.begin() + 1, shape.end()})
                          : any_view(random, DType::boolean, shape);
    if (!reduces && random.one_in(3)) out.strides = x.strides;
    if (random.one_in(10)) out.first = x.first;

    const std::string refusal = refusal_of([&] {
      if (reduces) return argmax(cpu(), x.in<const void>(memory), 0, out.in<void>(memory));
      isnan(cpu(), x.in<const void>(memory), out.in<void>(memory));
    });
    const std::string expected = expected_refusal(out, x, !reduces);
    ++seen[expected];
    ASSERT_EQ(refusal.empty(), expected.empty()) << "round " << round << ": " << refusal;
    ASSERT_THAT(refusal, ::testing::HasSubstr(expected)) << "round " << round;
  }
  for (const char* kind : {"", "overlaps itself", "overlaps x at"}) EXPECT_GT(seen[kind], 1000);
}

/// The refusal of a call that can never run, since its options, which are checked last, are wrong.
std::string check_only(const Input& x, const Output& values) {
  return refusal_of([&] { amax_axes(cpu(), x, {}, values, {NanPolicy::assume_none}); });
}

TEST(Overlap, InterleavedSlicesOfAHugeArrayAreProvedApart) {
  std::array<float, 1024> start{};
  float* m = start.data();
  const int64_t rows = int64_t{1} << 30;
  const auto apart = ::testing::HasSubstr("assume_none");
  EXPECT_THAT(check_only({m, {rows}, {2}}, {m + 1, {rows}, {4}}), apart);
  EXPECT_THAT(check_only({m, {rows, 300}, {601, 2}}, {m + 1, {rows, 300}, {601, 2}}), apart);
  EXPECT_THAT(check_only({m, {rows, 300}, {1200, 1}}, {m + 300, {rows, 300}, {1800, 1}}), apart);
  EXPECT_THAT(check_only({m, {rows, 300}, {1200, 1}}, {m + 299, {rows, 300}, {1800, 1}}),
              ::testing::HasSubstr("overlaps x at"));
}

TEST(Overlap, WhatCannotBeDecidedIsRefused) {
  Random random(32);
  std::array<uint8_t, 2> start{};
  Shape strides(8);
  for (int64_t& stride : strides) stride = random.between(int64_t{1} << 46, int64_t{1} << 47);
  EXPECT_THAT(check_only(start, {start.data(), Shape(8, 30), strides}),
              ::testing::HasSubstr("values has strides too tangled to show it apart from itself"));
}

TEST(Overlap, ABindingCanTellWhichInputToCopy) {
  std::array<float, 8> m{};
  std::array<float, 4> other{};
  const auto blamed = [](const auto& call) {
    EXPECT_NE(refusal_of(call), "");
    return nan8_last_overlapping_input();
  };
  EXPECT_STREQ(blamed([&] { maximum(cpu(), other, {&m[3], {4}, {-1}}, {m.data(), {4}}); }), "b");
  EXPECT_STREQ(blamed([&] { maximum(cpu(), other, other, {m.data(), {4}, {0}}); }), nullptr);
  EXPECT_STREQ(
      blamed([&] { argmax(cpu(), other, 0, {m.data(), {}}, {m.data(), DType::int32, {}}); }),
      nullptr);
}

}  // namespace
}  // namespace nan8::testing

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

NAN8_SUITE(Axis, Checks);

TEST_P(Axis, EveryPairOfEdgesUnderEveryRule) {
  for (const DType type : number_types()) {
    Codes pairs;
    for (const uint64_t a : edge_codes(type)) {
      for (const uint64_t b : edge_codes(type)) pairs.insert(pairs.end(), {a, b});
    }
    const Shape shape{std::ssize(pairs) / 2, 2};
    const Array rows(backend(), type, {shape}, pairs);
    const Array columns(backend(), type, {shape, {1, shape[0]}}, pairs);
    for (const Side side : sides) {
      for (const NanPolicy nan : nan_policies) {
        for (const Outputs outputs : {Outputs::both, Outputs::values}) {
          EXPECT_TRUE(reduces(rows, 1, {{side, nan}, outputs}));
          if (!is_emulated()) {
            EXPECT_TRUE(reduces(columns, 1, {{side, nan}, outputs}));
          }
        }
      }
    }
  }
}

TEST_P(Axis, RandomShapesAndStrides) {
  Random random(12);
  for (int round = 0; round < rounds(3000); ++round) {
    const int64_t most = round % 16 == 1 && !is_slow() ? 1000000 : few_thousand();
    const Shape shape = random.shape(round % 8 == 0 ? NAN8_MAX_RANK : 3, most);
    const Layout layout{shape, random.strides(shape, true),
                        random.between(0, 1) * random.between(0, 17)};
    const auto rank = std::ssize(shape);
    const int axis = random.one_in(5) ? all_axes : int(random.between(-rank, rank - 1));
    ASSERT_TRUE(
        reduces(array(random.among(number_types()), layout, random), axis, any_reduction(random)))
        << layout;
  }
}

TEST_P(Axis, ShortRowsOfEveryLength) {
  Random random(13);
  for (int64_t length = 1; length <= (is_slow() ? 70 : 115); length += is_emulated() ? 17 : 1) {
    for (const DType type : one_type_per_width) {
      const Layout layout{{300, length}, {length + random.between(0, 1), 1}};
      ASSERT_TRUE(reduces(array(type, layout, random), -1, any_reduction(random))) << layout;
    }
  }
}

TEST_P(Axis, TwoEdgeValuesAnywhereInRowsOfOneSign) {
  Random random(40);
  for (int round = 0; round < rounds(1500); ++round) {
    const DType type = random.among(number_types());
    const int64_t length = random.length((is_slow() ? 2048 : 16384) / oracle::bytes(type));
    const Layout layout{{5, length}, {}, random.between(0, 17)};
    const Codes edges = edge_codes(type);
    Codes codes;
    for (int row = 0; row < layout.shape[0]; ++row) {
      const uint64_t sign = uint64_t(random.between(0, 1)) << (8 * oracle::bytes(type) - 1);
      for (int64_t i = 0; i < length; ++i) codes.push_back(sign + random.between(2, 100));
      for (int planted = 0; planted < 2; ++planted)
        codes[row * length + random.between(0, length - 1)] = random.among(edges);
    }
    ASSERT_TRUE(reduces({backend(), type, layout, codes}, -1, any_reduction(random))) << layout;
  }
}

TEST_P(Axis, AnEdgeValueTwiceInARowFullOfAnother) {
  Random random(41);
  for (const DType type : {DType::float32, DType::float64, DType::int32, DType::int64}) {
    const int64_t length = random.between(130, 600);
    Codes codes;
    for (const uint64_t usual : edge_codes(type)) {
      for (const uint64_t rare : edge_codes(type)) {
        if (is_slow() && !random.one_in(16)) continue;
        codes.insert(codes.end(), length, usual);
        for (int i = 0; i < 2; ++i) codes.end()[-random.between(1, length)] = rare;
      }
    }
    const Array rows(backend(), type, {{std::ssize(codes) / length, length}}, codes);
    for (const Side side : sides) {
      for (const NanPolicy nan : nan_policies) {
        for (const Outputs outputs : {Outputs::both, Outputs::values})
          EXPECT_TRUE(reduces(rows, 1, {{side, nan}, outputs}));
      }
    }
  }
}

TEST_P(Axis, LogitsWithAPaddedRowStride) {
  Random random(14);
  for (const DType type : {DType::float32, DType::bfloat16}) {
    for (const int64_t rows : {1, is_slow() ? 2 : 7}) {
      const Layout layout{{rows, 151666}, {151680, 1}};
      ASSERT_TRUE(reduces(array(type, layout, random), -1, any_reduction(random))) << layout;
    }
  }
}

// The last chunk may hold less than a pack, or only the pack that aligning the row adds.
TEST_P(Axis, AWinnerAtEachEndOfRowsThatAreCutIntoChunks) {
  Random random(41);
  for (const DType type : one_type_per_width) {
    const int64_t pack = 16 / std::min(oracle::bytes(type), 4);
    for (const int64_t spare : {-pack, int64_t{-1}, int64_t{0}, int64_t{1}, pack + 1}) {
      const int64_t length = 9 * 256 * pack + spare;
      Codes codes(3 * length, 1);
      for (const int64_t winner : {int64_t{0}, 2 * length - 1, 2 * length + 256 * pack})
        codes[winner] = 2;
      const Layout layout{{3, length}, {}, random.between(0, pack)};
      ASSERT_TRUE(reduces({backend(), type, layout, codes}, -1, {})) << layout;
    }
  }
}

TEST_P(Axis, LeadingAndMiddleAxes) {
  Random random(15);
  const int64_t tall = is_slow() ? 9000 : 140000;  // beyond what a 16-bit lane can count
  for (const Shape& shape :
       {Shape{1, tall, 3}, Shape{1, tall / 8, 64}, Shape{1, 40, 3100}, Shape{tall / 20, 5, 8}}) {
    for (const DType type : one_type_per_width) {
      if (is_emulated() && !random.one_in(3)) continue;
      ASSERT_TRUE(reduces(array(type, {shape}, random), 1, any_reduction(random)));
    }
  }
}

// The offsets of a batch of such rows would not fit in 32 bits, though the array's own do.
TEST_P(Axis, ColumnsOfTwoRowsFarApart) {
  constexpr int64_t stride = 150000000;
  const Memory memory = backend().allocate(stride + 4);
  backend().copy(memory.get(), std::array<uint8_t, 4>{1, 9, 3, 9}.data(), 4);
  backend().copy(memory.get() + stride, std::array<uint8_t, 4>{2, 2, 4, 9}.data(), 4);
  const Input x{memory.get(), DType::uint8, {2, 4}, {stride, 1}};
  const Array indices = expecting(DType::int64, {1, 0, 1, 0});
  backend().run([&](const Context& on) { argmax(on, x, 0, indices.out()); },
                workspace_size(backend().context(), x));
  EXPECT_TRUE(indices.is_as_expected());
}

TEST_P(Axis, ASingleElementAndNoOutputs) {
  Random random(16);
  EXPECT_TRUE(reduces(array(DType::float32, {{}}, random), all_axes, {}));
  EXPECT_TRUE(reduces(array(DType::float32, {{0, 5}}, random), 1, {}));
  EXPECT_TRUE(reduces(array(DType::float32, {{5, 0}}, random), 0, {}));
}

}  // namespace
}  // namespace nan8::testing

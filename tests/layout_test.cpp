/// Every element-wise loop gives the same results on any layout.
#include <cmath>

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

/// One operation for each pair of input and output widths, and each number of inputs.
class EveryLoop : public Checks {
 protected:
  static constexpr int loops = 8;

  AssertionResult agrees(int loop, DType type, const Layout& a, const Layout& b, const Layout& out,
                         Random& random) const {
    const DType fp8 = random.among(fp8_types);
    const Rule rule{random.among(sides), random.among(nan_policies)};
    const Array x = array(loop == 1 ? fp8 : type, a, random);
    switch (loop) {
      case 0: return casts(x, fp8, random.among(overflows), out);
      case 1: return casts(x, type, Overflow::saturate, out);
      case 2: return picks(x, array(type, b, random), rule, out);
      case 3: return clamps(x, -2, 0.5, rule.nan, out);
      case 4: return classifies(x, random.among(kinds), out);
      case 5: return scans(x);
      case 6: return casts(x, random.among(wide_float_types), random.among(overflows), out);
      default: {
        const Array bound = array(type, b, random);
        const Array other_bound = array(type, random.one_in(2) ? a : b, random);
        return random.one_in(2) ? clamps_to_arrays(x, &bound, &other_bound, rule.nan, out)
                                : clamps_to_arrays(x, &other_bound, &bound, rule.nan, out);
      }
    }
  }
};

NAN8_SUITE(Layouts, EveryLoop);

TEST_P(Layouts, EveryShortLengthAtEveryMisalignment) {
  Random random(6);
  const int skews = is_emulated() ? 1 : backend().is_gpu() ? 16 : 64;
  const int64_t longest = backend().is_gpu() ? 34 : 200;
  for (const DType type : one_type_per_width) {
    for (int64_t length = 0; length <= longest; length += is_emulated() ? 11 : 1) {
      for (int64_t skew = 0; skew < skews; ++skew) {
        const auto any = [&] { return Layout{{length}, {}, random.between(0, 63)}; };
        for (int loop = 0; loop < loops; ++loop) {
          const Layout skewed{{length}, {}, skew};
          ASSERT_TRUE(agrees(loop, type, skewed, any(), random.one_in(2) ? skewed : any(), random))
              << loop;
        }
      }
    }
  }
}

TEST_P(Layouts, RandomStridesAndBroadcasts) {
  Random random(7);
  for (int round = 0; round < rounds(4000); ++round) {
    const Shape shape =
        random.shape(round % 8 == 0 ? NAN8_MAX_RANK : 3, round % 16 == 1 ? 100000 : 5000);
    const auto input = [&] {
      Shape own(shape.begin() + (random.one_in(6) ? random.between(0, std::ssize(shape)) : 0),
                shape.end());
      for (int64_t& extent : own) extent = random.one_in(8) ? 1 : extent;
      return Layout{own, random.strides(own, true), random.between(0, 1) * random.between(0, 17)};
    };
    const Layout a = input();
    const Layout b = input();
    const Layout out{shape, random.strides(shape, false),
                     random.between(0, 1) * random.between(0, 17)};
    ASSERT_TRUE(agrees(round % loops, random.among(float_types()), a, b, out, random))
        << "loop " << round % loops << " of " << a << " and " << b;
  }
}

TEST_P(Layouts, SlicedBroadcastAndTransposedMatrices) {
  Random random(8);
  const int64_t rows = is_slow() ? 67 : 300;
  for (const int64_t columns : {int64_t{is_slow() ? 320 : 2112}, int64_t{333}}) {
    const Shape shape{rows, columns};
    for (const Layout& odd : {Layout{shape, {columns + 16, 1}}, Layout{{columns}},
                              Layout{{rows, 1}}, Layout{shape, {1, rows}}}) {
      const DType type = random.among(one_type_per_width);
      ASSERT_TRUE(agrees(2, type, {shape}, odd, {shape}, random)) << odd;
      ASSERT_TRUE(agrees(7, type, {shape}, odd, {shape}, random)) << odd;
      ASSERT_TRUE(agrees(0, type, odd, {}, {shape}, random)) << odd;
      ASSERT_TRUE(agrees(5, type, odd, {}, {}, random)) << odd;
    }
  }
}

// A GPU lane takes a pack from each quarter of the outermost axis, and a row's last pack overlaps.
TEST_P(Layouts, PaddedRowsInEveryNumber) {
  Random random(42);
  for (int64_t rows = 2; rows <= 13; rows += is_emulated() ? 8 : 1) {
    const int64_t columns = random.between(1100, 1130);
    const Layout padded{{rows, 2, columns}, {2 * columns + 50, columns + 16, 1}};
    for (const int loop : {0, 2, 5}) {
      ASSERT_TRUE(agrees(loop, DType::bfloat16, padded, {{columns}}, padded, random)) << padded;
    }
  }
}

// The simulator's launches cover far less than a real GPU's, so there these calls take several.
TEST_P(Layouts, ACallThatIsCutIntoLaunches) {
  Random random(43);
  const Shape shape{41, 1999};
  for (const Layout& x : {Layout{shape}, Layout{shape, {-2000, 1}}, Layout{shape, {1, 41}}}) {
    ASSERT_TRUE(agrees(2, DType::float32, x, {{41, 1}}, {shape}, random)) << x;
    Codes codes(size_of(shape), 0);
    codes[codes.size() - 2] = oracle::code(DType::float32, INFINITY);
    codes.back() = oracle::code(DType::float32, NAN);
    ASSERT_TRUE(scans(Array(backend(), DType::float32, x, codes))) << x;
  }
}

TEST_P(Layouts, ABroadcastOperandThatChangesBetweenTiles) {
  Random random(41);
  for (const int64_t columns : {3, 64, 97, 257}) {
    const Shape shape{3, (is_slow() ? 1000 : 80000) / columns, columns};
    for (const Shape& other : {Shape{3, 1, columns}, Shape{shape[1], 1}, Shape{3, 1, 1}}) {
      ASSERT_TRUE(agrees(2, random.among(one_type_per_width), {shape}, {other}, {shape}, random))
          << Layout{other};
    }
  }
}

TEST_P(Layouts, LargeEnoughToBypassTheCache) {
  Random random(9);
  const Shape shape{3, is_slow() ? 10007 : 1000003};
  for (const int loop : {1, 2, 4}) {
    ASSERT_TRUE(
        agrees(loop, DType::float64, {shape}, {shape}, {shape, {shape[1] + 1, 1}, 3}, random));
  }
}

// On a GPU, the bulk kernel with and without the cache.
TEST_P(Layouts, LongOddRunsOfNarrowTypes) {
  Random random(44);
  for (const int64_t length : {3000017, 12000017}) {
    const Layout layout{{backend().is_gpu() && !is_slow() ? length : length / 4000}, {}, 1};
    for (const int loop : {0, 2, 5}) {
      ASSERT_TRUE(agrees(loop, DType::bfloat16, layout, layout, {layout.shape}, random)) << loop;
    }
  }
}

TEST_P(Layouts, ALargeTransposedCast) {
  Random random(30);
  const Shape shape{is_slow() ? 70 : 1700, is_slow() ? 192 : 1728};
  ASSERT_TRUE(agrees(0, DType::float64, {shape, {1, shape[0]}}, {}, {shape}, random));
}

TEST_P(Layouts, ZeroRankAndEmptyTensors) {
  Random random(10);
  for (int loop = 0; loop < loops; ++loop) {
    for (const Shape& shape : {Shape{}, Shape{1, 1}, Shape{3, 0, 2}}) {
      EXPECT_TRUE(agrees(loop, DType::float32, {shape}, {shape}, {shape}, random));
    }
  }
}

TEST_P(Layouts, InPlace) {
  Random random(11);
  for (int round = 0; round < rounds(300); ++round) {
    const Shape shape = random.shape(2, 20000);
    const Layout layout{shape, random.strides(shape, false), random.between(0, 63)};
    const DType from = DType::float8_e5m2;
    const DType to = DType::float8_e4m3fnuz;
    const Array a = array(from, layout, random);
    const Array b = array(from, {shape}, random);
    Codes expected = a.codes();
    for (size_t i = 0; i < expected.size(); ++i) {
      const uint64_t larger =
          oracle::pick(Side::max, from, NanPolicy::ignore, b.codes()[i], expected[i]);
      expected[i] = oracle::cast(to, from, larger, Overflow::saturate);
    }
    backend().run([&](const Context& on) {
      maximum(on, b.in(), a.in(), a.out(), {NanPolicy::ignore});
      cast(on, a.in(), {a.data(), to, shape, layout.strides});
    });
    ASSERT_TRUE(a.holds(expected));
  }
}

TEST_P(Layouts, DisjointColumnSlicesOfOneArray) {
  const Array both(backend(), DType::int32, {{2, 4}}, {1, 9, 0, 0, 7, 2, 0, 0});
  auto* data = static_cast<int32_t*>(both.data());
  backend().run([&](const Context& on) {
    maximum(on, {data, {2, 2}, {4, 1}}, 5, {data + 2, {2, 2}, {4, 1}});
  });
  EXPECT_TRUE(both.holds({1, 9, 5, 9, 7, 2, 7, 5}));
}

}  // namespace
}  // namespace nan8::testing

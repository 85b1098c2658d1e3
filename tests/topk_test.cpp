#include <algorithm>
#include <cmath>

#include "tests/support/lengths.hpp"
#include "tests/support/reduction_checks.hpp"

namespace nan8::testing {
namespace {

class TopKChecks : public ReductionChecks {
 protected:
  /// Compares a row's indices with ones that were worked out without the oracle.
  AssertionResult picks(DType type, const Codes& codes, const TopKOptions& options,
                        const std::vector<int64_t>& wanted) const {
    const Array x = array(type, codes);
    const Array indices = expecting(DType::int64, {wanted.begin(), wanted.end()});
    const int64_t k = std::ssize(wanted);
    backend().run([&](const Context& on) { topk(on, x.in(), k, 0, indices.out(), options); },
                  topk_workspace_size(backend().context(), x.in(), k, 0));
    return indices.is_as_expected();
  }

  /// Rows that each have a style of their own.
  Array rows_of(DType type, int64_t rows, int64_t length, Random& random) const {
    Codes codes;
    for (int64_t row = 0; row < rows; ++row) {
      std::ranges::copy(random.codes(type, length), std::back_inserter(codes));
    }
    return {backend(), type, {{rows, length}, {}, random.between(0, 7)}, codes};
  }

  /// Columns for each of `shape`'s rows, some of them outside the row.
  Array bound(const Shape& shape, int64_t low, int64_t high, Random& random) const {
    constexpr std::array wild{INT64_MIN, int64_t{INT32_MIN}, int64_t{INT32_MAX}, int64_t{1} << 32,
                              INT64_MAX};
    Codes codes(size_of(shape));
    for (uint64_t& code : codes) {
      code = random.one_in(15) ? random.among(wild) : random.between(low, high);
    }
    return {backend(),
            random.one_in(2) ? DType::int32 : DType::int64,
            {shape, random.strides(shape, true)},
            codes};
  }
};

NAN8_SUITE(TopK, TopKChecks);

TEST_P(TopK, TiesGoToTheLowestIndexAndNaNsToAnEnd) {
  using enum NanPolicy;
  for (const DType type : float_types()) {
    const Codes x = codes_of(type, {-0.0, 2, NAN, 0.0, 2, -NAN, -1});
    EXPECT_TRUE(picks(type, x, {}, {2, 5, 1, 4, 0, 3, 6}));
    EXPECT_TRUE(picks(type, x, {.nan = ignore}, {1, 4, 0, 3, 6, 2, 5}));
    EXPECT_TRUE(picks(type, x, {.largest = false}, {2, 5, 6, 0}));
    EXPECT_TRUE(picks(type, x, {.largest = false, .nan = ignore}, {6, 0, 3, 1}));
    EXPECT_TRUE(picks(type, x, {.order = TopKOrder::index}, {1, 2, 5}));
    EXPECT_TRUE(picks(type, Codes(256, oracle::code(type, 1)), {}, {0, 1, 2, 3}));
    for (const NanPolicy nan : nan_policies) {
      EXPECT_TRUE(picks(type, Codes(256, oracle::code(type, NAN)), {.nan = nan}, {0, 1, 2}));
    }
  }
}

TEST_P(TopK, BoundsAreClampedAndIndicesCountFromColumnZero) {
  const Codes x = codes_of(DType::float32, {9, 1, -INFINITY, 3, 8});
  const Array one = array(DType::int32, {1});
  const Array four = array(DType::int64, {4});
  const Array far = array(DType::int64, {uint64_t{1} << 32});
  EXPECT_TRUE(picks(DType::float32, x, {.begin = one.in(), .end = four.in()}, {3, 1, 2, -1}));
  EXPECT_TRUE(picks(DType::float32, x, {.end = far.in()}, {0, 4, 3, 1, 2, -1, -1}));
  EXPECT_TRUE(picks(DType::float32, x, {.begin = four.in(), .end = one.in()}, {-1, -1}));
  EXPECT_TRUE(picks(DType::float32, x, {.order = TopKOrder::index, .begin = four.in()}, {4, -1}));
}

TEST_P(TopK, EveryTypeAndPolicyInEachRegime) {
  Random random(51);
  std::vector<DType> types(number_types().begin(), number_types().end());
  types.push_back(DType::boolean);
  for (const DType type : types) {
    for (const auto& [rows, length, k] :
         {std::array<int64_t, 3>{5, 256, 8}, {2, 5000, 50}, {1, 6000, 600}}) {
      for (const Side side : sides) {
        for (const NanPolicy nan : nan_policies) {
          if (is_slow() && !random.one_in(is_emulated() ? 12 : 3)) continue;
          Selection how = any_selection(random);
          how.rule = {side, nan};
          ASSERT_TRUE(selects(rows_of(type, rows, length, random), k, -1, how));
        }
      }
    }
  }
}

// Kernels change at powers of two, so both numbers go up to each and past it.
TEST_P(TopK, AroundEveryPowerOfTwo) {
  Random random(52);
  for (int64_t k_power = 1; k_power <= NAN8_MAX_K; k_power *= 2) {
    for (int64_t power = k_power; power <= (is_emulated() ? 8192 : 32768); power *= 2) {
      for (const int64_t past : {0, 1}) {
        if (is_slow() && !random.one_in(is_emulated() ? 10 : 2)) continue;
        const int64_t length = power + random.between(past - 1, past) * (power > 1 ? 1 : 0);
        const int64_t k = std::min({k_power + random.between(0, 1), length, int64_t{NAN8_MAX_K}});
        const int64_t rows = random.length(std::clamp<int64_t>(4096 / length, 1, 9));
        ASSERT_TRUE(selects(rows_of(random.among(one_type_per_width), rows, length, random), k, 1,
                            any_selection(random)));
      }
    }
  }
}

TEST_P(TopK, OrderlyRows) {
  Random random(53);
  using Pattern = Real (*)(int64_t);
  constexpr std::array<Pattern, 8> patterns{
      [](int64_t i) { return Real(i); },
      [](int64_t i) { return Real(-i); },
      [](int64_t) { return Real(1); },
      [](int64_t i) { return i % 3 == 0 ? Real(-NAN) : Real(NAN); },
      [](int64_t i) { return i % 2 == 0 ? Real(-0.0) : Real(0.0); },
      [](int64_t i) { return i % 1000 == 999 ? Real(i) : Real(-INFINITY); },
      [](int64_t i) { return i % 64 == 5 ? Real(i) : Real(0); },  // all winners in one lane
      [](int64_t i) { return Real(i % 777); }};
  for (const auto& [length, k] : {std::pair{1024, 8}, {20000, 50}, {20000, 2048}}) {
    for (const DType type : {DType::float32, DType::bfloat16}) {
      Codes codes;
      for (const Pattern pattern : patterns) {
        if (is_emulated() && !random.one_in(4)) continue;
        for (int64_t i = 0; i < length; ++i) codes.push_back(oracle::nearest(type, pattern(i)));
      }
      const Array x(backend(), type, {{std::ssize(codes) / length, length}}, codes);
      for (const NanPolicy nan : nan_policies) {
        Selection how = any_selection(random);
        how.rule.nan = nan;
        ASSERT_TRUE(selects(x, k, 1, how));
      }
    }
  }
}

// Rows this long are cut into chunks on a GPU, and shared among threads on the CPU.
TEST_P(TopK, LongRowsAndManyRows) {
  if (is_emulated()) GTEST_SKIP() << "too large for an emulator";
  Random random(54);
  for (const auto& [rows, length, k] :
       {std::array<int64_t, 3>{2, 128256, 50}, {1, 300001, 4096}, {1500, 160, 6}}) {
    const Array x = rows_of(DType::float32, rows, length, random);
    ASSERT_TRUE(selects(x, k, 1, any_selection(random)));
  }
  Codes ties(300000, 1);
  for (int i = 0; i < 40; ++i) ties[random.between(0, 299999)] = 2;
  ASSERT_TRUE(selects(array(DType::int64, ties), 64, 0, {}));
  ASSERT_TRUE(selects(array(DType::float64, {{70000, 2}}, random), 9, 0, {}));
}

TEST_P(TopK, RandomShapesStridesAndBounds) {
  Random random(55);
  for (int round = 0; round < rounds(is_slow() ? 300 : 1000); ++round) {
    Shape shape = random.shape(round % 2 == 0 ? 2 : 4, few_thousand() / (is_slow() ? 8 : 2));
    const int rank = int(shape.size());
    const int axis = int(random.between(0, rank - 1));
    if (random.one_in(30)) shape[random.between(0, rank - 1)] = 0;
    const Layout layout{shape, random.strides(shape, true), random.between(0, 17)};
    const int64_t length = shape[axis];

    Shape of_rows = reduced_shape(shape, {axis}, random.one_in(2));
    for (int64_t& extent : of_rows) extent = random.one_in(5) ? 1 : extent;
    if (!of_rows.empty() && std::ssize(of_rows) < rank && random.one_in(5))
      of_rows.erase(of_rows.begin());
    const Array begin = bound(of_rows, -2, length / 2, random);
    const Array end = bound(of_rows, length / 3, length + 2, random);
    Selection how = any_selection(random);
    if (random.one_in(3)) how.begin = &begin;
    if (random.one_in(3)) how.end = &end;
    const int64_t spare = how.begin != nullptr || how.end != nullptr ? 3 : 0;
    const int64_t k = random.length(std::min<int64_t>(length + spare, NAN8_MAX_K) + 1);
    ASSERT_TRUE(selects(array(random.among(number_types()), layout, random),
                        k > std::min<int64_t>(length + spare, NAN8_MAX_K) ? 0 : k,
                        random.one_in(2) ? axis : axis - rank, how))
        << "round " << round << ": " << layout;
  }
}

TEST_P(TopK, CausalBoundsOnLongRows) {
  Random random(56);
  const int64_t length = is_emulated() ? 5000 : 40000;
  for (const int64_t k : {8, 50, 2048}) {
    const Array begin = array(DType::int32, {0, 0, 3, 0, 1001, uint64_t(length - k)});
    const Array end = array(DType::int32, {0, uint64_t(k - 1), uint64_t(k + 4), uint64_t(length),
                                           uint64_t(length - 7), uint64_t(length)});
    Selection how = any_selection(random);
    how.begin = &begin;
    how.end = &end;
    ASSERT_TRUE(selects(rows_of(random.among(one_type_per_width), 6, length, random), k, 1, how));
  }
}

NAN8_SUITE(SegmentTopK, TopKChecks);

TEST_P(SegmentTopK, EveryMixOfLengths) {
  Random random(57);
  for (const Mix& mix : mixes) {
    for (const int64_t k : {3, 70}) {
      if (is_emulated() && !random.one_in(4)) continue;
      const int64_t total = (is_slow() ? 3000 : 40000) / (k == 3 ? 1 : 4);
      const Array x = array(random.among(one_type_per_width), {{total}}, random);
      ASSERT_TRUE(selects(x, offsets_for(draw_lengths(mix, total, random.bits())), k,
                          any_selection(random)))
          << mix.name;
    }
  }
}

TEST_P(SegmentTopK, AHubAmongSmallSegments) {
  Random random(58);
  const int64_t hub = is_slow() ? 20000 : 200000;
  const Array x = array(DType::float64, {{hub + 5050}}, random);
  for (const int64_t k : {5, 1000}) {
    ASSERT_TRUE(selects(x, offsets_for({3, 0, hub, 40, 5000}, 2), k, any_selection(random)));
  }
}

TEST_P(SegmentTopK, RandomShapesStridesAndOffsets) {
  Random random(59);
  for (int round = 0; round < rounds(is_slow() ? 200 : 500); ++round) {
    Shape shape = random.shape(round % 2 == 0 ? 1 : 3, is_slow() ? 300 : 2000);
    if (random.one_in(30)) shape[random.between(0, std::ssize(shape) - 1)] = 0;
    const Layout layout{shape, random.strides(shape, true), random.between(0, 17)};
    const int64_t first = random.between(0, 1) * random.between(0, shape[0]);
    std::vector<int64_t> lengths =
        draw_lengths(random.among(mixes), shape[0] - first, random.bits());
    if (random.one_in(3)) lengths.push_back(0);
    const Array dense = offsets_for(lengths, first);
    const Array offsets(backend(), random.one_in(2) ? DType::int32 : DType::int64,
                        {dense.shape(), random.strides(dense.shape(), false)}, dense.codes());
    ASSERT_TRUE(selects(array(random.among(number_types()), layout, random), offsets,
                        random.one_in(30) ? 0 : random.length(40), any_selection(random)))
        << "round " << round << ": " << layout;
  }
}

TEST_P(SegmentTopK, BadOffsetsAreReportedAndStayInsideTheBuffers) {
  Random random(60);
  for (int round = 0; round < rounds(60); ++round) {
    const int64_t length = random.length(few_thousand());
    const int64_t k = random.length(std::min<int64_t>(length, 600));
    Codes cuts = offsets_for(std::vector<int64_t>(4, length / 4)).codes();
    const std::array<int64_t, 5> wild{-1, length + 1, INT64_MIN, int64_t{1} << 32, INT64_MAX};
    const int64_t spoiled = random.between(0, 4);
    cuts[spoiled] = spoiled > 0 && random.one_in(3) ? cuts[spoiled - 1] - 1 : random.among(wild);

    const DType type = random.among(one_type_per_width);
    const Array x = array(type, {{length}}, random);
    const Array offsets = array(DType::int64, cuts);
    const Array values = array(type, {{4, k}}, random);
    const Array indices = array(DType::int64, {{4, k}}, random);
    const Array bad = array(DType::int32, {0});
    const Call call = [&](const Context& on) {
      segment_topk(on, x.in(), offsets.in(), k, values.out(), indices.out(),
                   {.bad_offsets = static_cast<int32_t*>(bad.data())});
    };
    ASSERT_TRUE(reports_bad_input(
        call, segment_topk_workspace_size(backend().context(), x.in(), 4, k), bad, values, indices))
        << "round " << round;
  }
}

}  // namespace
}  // namespace nan8::testing

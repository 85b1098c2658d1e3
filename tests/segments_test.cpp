#include <limits>

#include "tests/support/checks.hpp"
#include "tests/support/lengths.hpp"

namespace nan8::testing {
namespace {

NAN8_SUITE(Segments, Checks);

TEST_P(Segments, BalancedOverEveryMixOfLengths) {
  Random random(17);
  for (const Mix& mix : mixes) {
    for (const DType type : one_type_per_width) {
      if (is_emulated() && !random.one_in(3)) continue;
      const int64_t total = is_slow() ? 40000 : 600000;
      const Array offsets = offsets_for(draw_lengths(mix, total, random.bits()));
      ASSERT_TRUE(reduces(array(type, {{total}}, random), offsets, any_reduction(random)))
          << mix.name;
    }
  }
}

// Only an input this large gives a GPU's lanes full runs, and its waves several windows each.
TEST_P(Segments, SharesThatSpanManyWindows) {
  if (is_emulated()) GTEST_SKIP() << "too large for an emulator";
  Random random(18);
  for (const auto& [type, size] : {std::pair{DType::float64, 4000000},
                                   {DType::float32, 7000000},
                                   {DType::bfloat16, 13000000}}) {
    std::vector<int64_t> lengths;
    int64_t total = 0;
    while (total < size) {
      total +=
          lengths.emplace_back(random.one_in(50) ? random.length(40000) : random.between(0, 9));
      // More segments than a window takes.
      if (random.one_in(5000)) {
        for (int i = 0; i < 1500; ++i) total += lengths.emplace_back(random.between(0, 1));
      }
    }
    const Array x = array(type, {{total}, {}, random.between(0, 7)}, random);
    ASSERT_TRUE(reduces(x, offsets_for(lengths), {.rule = {.nan = NanPolicy::ignore}}));
  }
}

TEST_P(Segments, AHubsWinnerMayLieInAnyShare) {
  Random random(22);
  for (const int64_t features : {1, 40}) {
    const int64_t rows = 200000 / features;
    for (int64_t winner = 1; winner < rows; winner += rows / (is_emulated() ? 2 : 7)) {
      Codes codes(rows * features, 1);
      for (int64_t f = 0; f < features; ++f) {  // and a tie after it
        for (const int64_t row : {winner, random.between(winner, rows - 1)})
          codes[row * features + f] = 2;
      }
      const Array x(backend(), DType::float32, {{rows, features}}, codes);
      ASSERT_TRUE(reduces(x, offsets_for({1, rows - 2, 1}), {})) << winner;
    }
  }
}

TEST_P(Segments, GraphsWithFeatures) {
  Random random(19);
  for (const int64_t features : {2, 3, 4, 16, 17, 64, 100, 512, 1100}) {
    for (const Mix& mix : mixes) {
      if (is_emulated() && !random.one_in(6)) continue;
      const int64_t edges = (is_slow() ? 60000 : 400000) / features;
      const Array x = array(random.among(number_types()), {{edges, features}}, random);
      ASSERT_TRUE(
          reduces(x, offsets_for(draw_lengths(mix, edges, random.bits())), any_reduction(random)))
          << mix.name;
    }
  }
}

TEST_P(Segments, RandomShapesStridesAndOffsets) {
  Random random(20);
  for (int round = 0; round < rounds(2000); ++round) {
    Shape shape = random.shape(round % 2 == 0 ? 1 : 4, few_thousand());
    if (random.one_in(50)) shape[0] = 0;
    const Layout layout{shape, random.strides(shape, true), random.between(0, 17)};
    const int64_t first = random.between(0, 1) * random.between(0, shape[0]);
    const int64_t total = random.one_in(2) ? shape[0] - first : random.between(0, shape[0] - first);
    std::vector<int64_t> lengths = draw_lengths(random.among(mixes), total, random.bits());
    const int64_t empties =
        random.one_in(4) ? random.length(1 + 5000 / size_of({shape.begin() + 1, shape.end()})) : 0;
    lengths.insert(lengths.begin() + random.between(0, std::ssize(lengths)), empties, 0);

    const Array dense = offsets_for(lengths, first);
    const Array offsets(backend(), random.one_in(2) ? DType::int32 : DType::int64,
                        {dense.shape(), random.strides(dense.shape(), false)}, dense.codes());
    ASSERT_TRUE(reduces(array(random.among(number_types()), layout, random), offsets,
                        any_reduction(random)))
        << "round " << round << ": " << layout;
  }
}

TEST_P(Segments, BadOffsetsAreReportedAndStayInsideTheBuffers) {
  Random random(21);
  for (int round = 0; round < rounds(300); ++round) {
    const Shape shape{random.length(20000), random.one_in(2) ? 1 : random.length(9)};
    Codes cuts = offsets_for(draw_lengths(random.among(mixes), shape[0], random.bits())).codes();
    const std::array<int64_t, 4> wild{-1, shape[0] + 1, std::numeric_limits<int64_t>::min(),
                                      std::numeric_limits<int64_t>::max()};
    const int64_t rarity = random.length(1000);
    for (uint64_t& cut : cuts) cut = random.one_in(rarity) ? random.between(-5, shape[0] + 5) : cut;
    const int64_t spoiled = random.between(0, std::ssize(cuts) - 1);
    cuts[spoiled] = spoiled > 0 && random.one_in(2) ? cuts[spoiled - 1] - 1 : random.among(wild);

    const DType type = random.among(one_type_per_width);
    const Layout outputs{{std::ssize(cuts) - 1, shape[1]}};
    const Array x = array(type, {shape}, random);
    const Array offsets = array(DType::int64, cuts);
    const Array values = array(type, outputs, random);
    const Array indices = array(DType::int64, outputs, random);
    const Array bad = array(DType::int32, {0});
    const Call call = [&](const Context& on) {
      segment_argmax(on, x.in(), offsets.in(), values.out(), indices.out(),
                     {.bad_offsets = static_cast<int32_t*>(bad.data())});
    };
    const size_t workspace = workspace_size(backend().context(), x.in(), outputs.shape[0]);
    ASSERT_TRUE(reports_bad_input(call, workspace, bad, values, indices)) << "round " << round;
  }
}

}  // namespace
}  // namespace nan8::testing

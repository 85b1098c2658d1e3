/// Segments whose elements are rows of a table.
#include <algorithm>

#include "tests/support/lengths.hpp"
#include "tests/support/reduction_checks.hpp"

namespace nan8::testing {
namespace {

class GatherChecks : public ReductionChecks {
 protected:
  static Codes any_rows(int64_t count, int64_t table, Random& random) {
    Codes rows(count);
    for (uint64_t& row : rows) row = random.between(0, table - 1);
    return rows;
  }

  static DType any_index_type(Random& random) {
    return random.one_in(2) ? DType::int32 : DType::int64;
  }
};

NAN8_SUITE(Gather, GatherChecks);

TEST_P(Gather, IndicesCountPositionsInRows) {
  const Array x = array(DType::float32, codes_of(DType::float32, {5, 7, 7, 1}));
  const Array rows = array(DType::int32, {3, 2, 1, 0, 0, uint32_t(-1)});  // the last is padding
  const Array offsets = offsets_for({3, 0, 2});
  for (const bool absolute : {false, true}) {
    const Array values = expecting(DType::float32, codes_of(DType::float32, {7, 0, 5}));
    const Array indices = expecting(DType::int64, {1, uint64_t(-1), absolute ? 3U : 0U});
    backend().run(
        [&](const Context& on) {
          segment_argmax(on, x.in(), offsets.in(), values.out(), indices.out(),
                         {.absolute = absolute, .empty = 0, .rows = rows.in()});
        },
        segments_workspace(backend(), x, 3, &rows));
    EXPECT_TRUE(values.is_as_expected());
    EXPECT_TRUE(indices.is_as_expected());
  }
  EXPECT_TRUE(reduces(x, offsets, {}, &rows));  // which also finds the padding unreported
}

TEST_P(Gather, Graphs) {
  Random random(61);
  for (const int64_t features : {1, 2, 3, 4, 16, 17, 64, 100, 256, 1100}) {
    for (const Mix& mix : mixes) {
      if (is_slow() && !random.one_in(is_emulated() ? 9 : 2)) continue;
      const int64_t edges = (is_slow() ? 30000 : 100000) / features;
      const int64_t nodes = random.length(edges);
      const Array x = array(random.among(number_types()), {{nodes, features}}, random);
      const Array rows = array(any_index_type(random), any_rows(edges, nodes, random));
      ASSERT_TRUE(reduces(x, offsets_for(draw_lengths(mix, edges, random.bits())),
                          any_reduction(random), &rows))
          << mix.name;
    }
  }
}

TEST_P(Gather, AHubsWinnerMayLieInAnyShare) {
  Random random(62);
  for (const int64_t features : {1, 40}) {
    const int64_t edges = (is_slow() ? 60000 : 300000) / features;
    Codes table(2 * features, 1);
    std::fill_n(table.begin(), features, 2);
    const Array x(backend(), DType::float64, {{2, features}}, table);
    for (int64_t winner = 1; winner < edges; winner += edges / (is_emulated() ? 2 : 5)) {
      Codes codes(edges, 1);
      codes[winner] = codes[random.between(winner, edges - 1)] = 0;  // and a tie after it
      const Array rows = array(DType::int32, codes);
      ASSERT_TRUE(reduces(x, offsets_for({1, edges - 2, 1}), {}, &rows)) << winner;
    }
  }
}

TEST_P(Gather, RandomShapesStridesAndOffsets) {
  Random random(63);
  for (int round = 0; round < rounds(is_slow() ? 400 : 1000); ++round) {
    Shape shape = random.shape(round % 3 == 0 ? 1 : 4, few_thousand() / 4);
    const int64_t features = size_of({shape.begin() + 1, shape.end()});
    const int64_t edges = random.one_in(30) ? 0 : random.length(1 + few_thousand() / 2 / features);
    if (edges == 0 && random.one_in(2)) shape[0] = 0;
    const Layout layout{shape, random.strides(shape, true), random.between(0, 17)};
    const Array rows(backend(), any_index_type(random), {{edges}, random.strides({edges}, true)},
                     any_rows(edges, shape[0], random));
    const int64_t first = random.between(0, 1) * random.between(0, edges);
    const int64_t total = random.one_in(2) ? edges - first : random.between(0, edges - first);
    std::vector<int64_t> lengths = draw_lengths(random.among(mixes), total, random.bits());
    if (random.one_in(3)) lengths.push_back(0);
    ASSERT_TRUE(reduces(array(random.among(number_types()), layout, random),
                        offsets_for(lengths, first, any_index_type(random)), any_reduction(random),
                        &rows))
        << "round " << round << ": " << layout;
  }
}

TEST_P(Gather, BadRowsAreReportedAndStayInsideTheBuffers) {
  Random random(64);
  for (int round = 0; round < rounds(150); ++round) {
    const Shape shape{random.length(300), random.one_in(3) ? 1 : random.length(70)};
    const int64_t edges = random.length(1 + few_thousand() / shape[1]);
    Codes codes = any_rows(edges, shape[0], random);
    // One has a good row's low word.
    const std::array<int64_t, 5> wild{-1, shape[0], INT64_MIN, int64_t{1} << 32, INT64_MAX};
    codes[random.between(0, edges - 1)] = random.among(wild);

    const DType type = random.among(one_type_per_width);
    const Array x = array(type, {shape}, random);
    const Array rows = array(DType::int64, codes);
    const Array offsets = offsets_for(draw_lengths(random.among(mixes), edges, random.bits()));
    const Layout outputs{{offsets.shape()[0] - 1, shape[1]}};
    const Array values = array(type, outputs, random);
    const Array indices = array(DType::int64, outputs, random);
    const Array bad = array(DType::int32, {0});
    const Call call = [&](const Context& on) {
      segment_argmax(on, x.in(), offsets.in(), values.out(), indices.out(),
                     {.bad_offsets = static_cast<int32_t*>(bad.data()), .rows = rows.in()});
    };
    ASSERT_TRUE(reports_bad_input(call, segments_workspace(backend(), x, outputs.shape[0], &rows),
                                  bad, values, indices))
        << "round " << round;
  }
}

}  // namespace
}  // namespace nan8::testing

/// The split that the GPU's blocks and the CPU's threads share.
#include <gtest/gtest.h>

#include <numeric>

#include "host/plan/reduce/merge_path.hpp"
#include "tests/support/lengths.hpp"

namespace nan8::testing {
namespace {

TEST(Split, SharesTileThePathAndDifferByAtMostOneTile) {
  for (const Mix& mix : mixes) {
    const std::vector<int64_t> lengths = draw_lengths(mix, 3000000, 1);
    std::vector<int64_t> offsets(lengths.size() + 1, 5);
    std::inclusive_scan(lengths.begin(), lengths.end(), offsets.begin() + 1, std::plus(),
                        int64_t{5});
    const Segments segments{std::ssize(lengths), offsets.back() + 9, 0, offsets.data(), 1, 8};
    const MergePath path(segments);

    for (const auto& [shares, tile] : {std::pair{2048, 1024}, {7, 1}, {300, 4096}}) {
      PathPoint reached{0, offsets.front()};
      std::vector<int64_t> work;
      for (int i = 0; i < shares; ++i) {
        const auto [from, to] = path.share(i, shares, tile);
        ASSERT_EQ(from.segment, reached.segment);
        ASSERT_EQ(from.position, reached.position);
        ASSERT_GE(from.position, offsets[from.segment]);
        ASSERT_LE(from.position, offsets[from.segment + 1]);
        work.push_back(to.segment - from.segment + to.position - from.position);
        reached = to;
      }
      EXPECT_EQ(reached.segment, segments.count);
      EXPECT_EQ(reached.position, offsets.back());
      EXPECT_LE(std::ranges::max(work) - std::ranges::min(work), tile) << mix.name;
    }
  }
}

}  // namespace
}  // namespace nan8::testing

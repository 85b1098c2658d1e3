/// The merge path, which shares a reduction out among the GPU's waves or the CPU's threads.
#include <gtest/gtest.h>

#include <numeric>

#include "host/cpu/reduce/even_share.hpp"
#include "host/plan/divisor.hpp"
#include "tests/support/lengths.hpp"

namespace nan8::testing {
namespace {

TEST(Divisor, EqualsDivisionAtEveryEdge) {
  constexpr int64_t limit = int64_t{1} << 31;
  std::vector<int64_t> edges{limit};
  for (int64_t power = 1; power < limit; power *= 2)
    edges.insert(edges.end(), {power, power + 1, power + power / 2, 2 * power - 1});
  for (const int64_t divisor : edges) {
    const int64_t last_multiple = (limit - 1) / divisor * divisor;
    for (const int64_t dividend :
         {int64_t{0}, divisor - 1, divisor, last_multiple - 1, last_multiple, limit - 1}) {
      if (dividend < 0 || dividend >= limit) continue;
      const auto [quotient, remainder] = Divisor(divisor).divide(uint32_t(dividend));
      ASSERT_EQ(quotient, dividend / divisor) << dividend << " / " << divisor;
      ASSERT_EQ(remainder, dividend % divisor);
    }
  }
}

TEST(MergePath, SharesCoverThePathAndCostAboutTheSame) {
  for (const Mix& mix : mixes) {
    const std::vector<int64_t> lengths = draw_lengths(mix, 3000000, 1);
    std::vector<int64_t> offsets(lengths.size() + 1, 5);
    std::inclusive_scan(lengths.begin(), lengths.end(), offsets.begin() + 1, std::plus(),
                        int64_t{5});
    const Segments segments{std::ssize(lengths), offsets.back() + 9, 0, offsets.data(), 1, 8};

    for (const auto& [shares, end_cost] : {std::pair(2048, 1), {7, 32}, {300, 8}}) {
      PathPoint reached{0, offsets.front()};
      std::vector<int64_t> work;
      for (int i = 0; i < shares; ++i) {
        const auto [from, to] = cpu_backend::even_share(segments, end_cost, i, shares);
        ASSERT_EQ(from.segment, reached.segment);
        ASSERT_EQ(from.position, reached.position);
        ASSERT_GE(from.position, offsets[from.segment]);
        ASSERT_LE(from.position, offsets[from.segment + 1]);
        work.push_back((to.segment - from.segment) * end_cost + to.position - from.position);
        reached = to;
      }
      EXPECT_EQ(reached.segment, segments.count);
      EXPECT_EQ(reached.position, offsets.back());
      EXPECT_LE(std::ranges::max(work) - std::ranges::min(work), 2 * end_cost - 1) << mix.name;
    }
  }
}

}  // namespace
}  // namespace nan8::testing

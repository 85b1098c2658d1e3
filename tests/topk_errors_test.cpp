/// What top-k and gathered segments refuse, and the shapes that nan8_describe gives for them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

#include "nan8/nan8.hpp"

namespace nan8::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class SelectionErrors : public ::testing::Test {
 protected:
  void TearDown() override {
    EXPECT_THAT(values, Each(-7));
    EXPECT_THAT(indices, Each(-7));
  }

  /// The message of the call's refusal.
  template <class Call>
  static std::string refusal(const Call& call) {
    try {
      call();
    } catch (const Error& error) {
      return error.what();
    }
    return "accepted";
  }

  std::string of_topk(int64_t k, int axis, const TopKOptions& options = {}) {
    return refusal(
        [&] { topk(cpu(), {x, {2, 3}}, k, axis, {values, {2, 2}}, {indices, {2, 2}}, options); });
  }

  std::string of_gather(const Input& table, const Input& rows) {
    return refusal([&] { segment_argmax(cpu(), table, offsets, values, indices, {.rows = rows}); });
  }

  std::vector<float> x{1, 2, 3, 4, 5, 6};
  std::vector<int32_t> offsets{0, 1, 1, 2, 3};
  std::vector<float> values = std::vector<float>(4, -7);
  std::vector<int64_t> indices = std::vector<int64_t>(4, -7);
};

TEST_F(SelectionErrors, TopK) {
  EXPECT_THAT(of_topk(-1, 1), HasSubstr("nan8_topk: k is -1, outside 0 to 4096"));
  EXPECT_THAT(of_topk(4097, 1), HasSubstr("k is 4097, outside 0 to 4096"));
  EXPECT_THAT(of_topk(4, 1), HasSubstr("k is 4, but axis 1 of x has only 3 elements"));
  EXPECT_THAT(of_topk(2, 2), HasSubstr("axis is 2, but x has shape [2, 3]"));
  EXPECT_THAT(of_topk(2, all_axes), HasSubstr("top-k runs along one"));
  EXPECT_THAT(of_topk(1, 1), HasSubstr("values has shape [2, 2], but should have [2, 1]"));
  EXPECT_THAT(of_topk(2, 1, {.nan = NanPolicy::assume_none}), HasSubstr("only element-wise"));
  EXPECT_THAT(of_topk(2, 1, {.order = TopKOrder(2)}), HasSubstr("options->order is 2"));
  EXPECT_THAT(refusal([&] { topk(cpu(), x, 4, 0, values); }), HasSubstr("indices is float32"));
  EXPECT_THAT(refusal([&] { topk(cpu(), values, 4, 0, values, indices); }),
              HasSubstr("overlaps x"));
  const Input long_row{x.data(), {int64_t{1} << 32}, {0}};
  EXPECT_THAT(refusal([&] { topk(cpu(), long_row, 5, 0, offsets); }),
              HasSubstr("indices is int32, which can't count 4294967296"));
}

TEST_F(SelectionErrors, Bounds) {
  EXPECT_THAT(of_topk(2, 1, {.begin = Input{x.data(), {2}}}),
              HasSubstr("options->begin is float32, but should be int32 or int64"));
  for (const Dims& shape : {Dims{3}, Dims{1, 3}, Dims{1, 2}, Dims{1, 2, 1}}) {
    EXPECT_THAT(of_topk(2, 1, {.end = Input{offsets.data(), shape}}),
                HasSubstr("which doesn't broadcast to [2], one value for each row"));
  }
  EXPECT_THAT(of_topk(2, 1, {.end = Input{indices.data(), {2}}}),
              HasSubstr("overlaps options->end"));
}

TEST_F(SelectionErrors, SegmentTopK) {
  const auto of = [&](const Input& table, int64_t k) {
    return refusal([&] { segment_topk(cpu(), table, offsets, k, {indices, {4, 1}}); });
  };
  EXPECT_THAT(of(x, 2), HasSubstr("indices has shape [4, 1], but should have [4, 2]"));
  EXPECT_THAT(of({x.data(), {2}}, 1), HasSubstr("offsets[4] is 3, outside 0 to 2"));
  EXPECT_THAT(of({x, {6, 1, 1, 1, 1, 1, 1, 1}}, 1), HasSubstr("leaves no axis for k"));
  EXPECT_THAT(refusal([&] { segment_topk_workspace_size(cpu(), x, -1, 1); }),
              HasSubstr("segments is -1"));
}

TEST_F(SelectionErrors, Rows) {
  const std::vector<int64_t> rows{5, -1, 6};
  EXPECT_THAT(of_gather(x, rows), HasSubstr("options->rows[1] is -1, outside 0 to 5"));
  EXPECT_THAT(of_gather(x, {&rows[2], {3}, {0}}),
              HasSubstr("options->rows[0] is 6, outside 0 to 5"));
  EXPECT_THAT(of_gather(x, {rows.data(), {2}}), HasSubstr("offsets[4] is 3, outside 0 to 2"));
  EXPECT_THAT(of_gather(x, x), HasSubstr("options->rows is float32, but should be int32 or int64"));
  EXPECT_THAT(of_gather(x, {rows, {3, 1}}), HasSubstr("[3, 1], but should have one axis"));
  EXPECT_THAT(of_gather({x.data(), {0}}, rows), HasSubstr("but x has no rows"));
  EXPECT_THAT(of_gather(x, indices), HasSubstr("overlaps options->rows"));
  EXPECT_THAT(refusal([&] {
                describe(NAN8_OPERATION_SEGMENT_FOLD_MIN_MAX,
                         {Input{nullptr, DType::int8, {1, 1 << 30}}, offsets,
                          Input{nullptr, DType::int32, {1 << 30}}});
              }),
              HasSubstr("gathers more than 2^56 elements"));
}

TEST(DescribeTopK, PutsKInTheShapeEvenIfOtherExtentsAreUnknown) {
  constexpr int64_t unknown = NAN8_UNKNOWN_EXTENT;
  const auto shape_of = [](const nan8_result& result) {
    return std::vector(result.shape, result.shape + result.rank);
  };
  const Input x{nullptr, DType::bfloat16, {unknown, unknown, 3}};
  const Input bound{nullptr, DType::int32, {5, 1}};
  const auto results =
      describe(NAN8_OPERATION_TOPK, {x, std::nullopt, bound}, {.axes = Dims{-2}, .k = 8});
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].dtype, NAN8_BFLOAT16);
  EXPECT_EQ(results[1].dtype, NAN8_INT64);
  EXPECT_THAT(shape_of(results[1]), ElementsAre(unknown, 8, 3));
  const Input offsets{nullptr, DType::int64, {6}};
  EXPECT_THAT(shape_of(describe(NAN8_OPERATION_SEGMENT_TOPK, {x, offsets}, {.k = 2})[0]),
              ElementsAre(5, 2, unknown, 3));
  EXPECT_THAT([&] { describe(NAN8_OPERATION_TOPK, {x}, {.k = 1}); },
              ::testing::ThrowsMessage<Error>(HasSubstr("should list the one axis")));
}

}  // namespace
}  // namespace nan8::testing

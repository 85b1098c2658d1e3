/// A program that was written for version 0.1 works with this library. It sees only a frozen copy
/// of that version's header, and its structs end where readable memory does.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <vector>

#include "tests/released/nan8.h"

namespace {

using ::testing::ElementsAre;

class ReleasedAbi : public ::testing::Test {
 protected:
  void TearDown() override {
    for (char* pages : mappings_) munmap(pages, 2 * page_);
  }

  /// A copy that a read of one byte more would crash on.
  template <class Struct>
  const Struct* at_the_edge(Struct value) {
    if constexpr (requires { value.size; }) value.size = states_size_ ? sizeof(value) : 0;
    auto* pages = static_cast<char*>(
        mmap(nullptr, 2 * page_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    EXPECT_EQ(mprotect(pages + page_, page_, PROT_NONE), 0);
    mappings_.push_back(pages);
    return new (pages + page_ - sizeof(value)) Struct(value);
  }

  template <class T, size_t Count>
  const nan8_tensor* tensor(std::array<T, Count>& elements, nan8_dtype type) {
    return at_the_edge(nan8_tensor{elements.data(), type, 1, at_the_edge(int64_t{Count}), nullptr});
  }

  const nan8_scalar* number(double value) {
    return at_the_edge(nan8_scalar{NAN8_FLOAT64, {value}});
  }

  /// Runs `calls` with structs that state their size, and with ones that leave it 0.
  template <class Calls>
  void both_ways(const Calls& calls) {
    for (const bool states_size : {true, false}) {
      states_size_ = states_size;
      calls(at_the_edge(nan8_context{0, NAN8_BACKEND_CPU, 1, NAN8_ISA_BEST, nullptr, nullptr, 0}));
    }
  }

 private:
  size_t page_ = sysconf(_SC_PAGESIZE);
  std::vector<char*> mappings_;
  bool states_size_ = false;
};

TEST_F(ReleasedAbi, ElementWiseCalls) {
  both_ways([&](const nan8_context* on) {
    std::array<float, 3> x{1, 500, NAN};
    std::array<uint8_t, 3> codes{};
    EXPECT_EQ(nan8_check_context(on), NAN8_OK);
    EXPECT_EQ(nan8_cast(on, tensor(x, NAN8_FLOAT32), tensor(codes, NAN8_FLOAT8_E4M3FN),
                        at_the_edge(nan8_cast_options{0, NAN8_OVERFLOW_NAN})),
              NAN8_OK);
    EXPECT_THAT(codes, ElementsAre(0x38, 0x7f, 0x7f));
    EXPECT_EQ(nan8_clamp(on, tensor(x, NAN8_FLOAT32), number(2), number(3), tensor(x, NAN8_FLOAT32),
                         at_the_edge(nan8_min_max_options{0, NAN8_NAN_IGNORE})),
              NAN8_OK);
    EXPECT_THAT(x, ElementsAre(2, 3, 2));
    EXPECT_EQ(nan8_supports(NAN8_OPERATION_TO_FNUZ, NAN8_FLOAT8_E5M2, NAN8_FLOAT8_E5M2FNUZ), 1);
  });
}

TEST_F(ReleasedAbi, Quantization) {
  both_ways([&](const nan8_context* on) {
    std::array<float, 4> x{1, 8, 0, 0};
    std::array<uint8_t, 4> q{};
    std::array<float, 2> scale{};
    const nan8_block* block = at_the_edge(nan8_block{1, 2});
    const nan8_quantize_options options{
        0, NAN8_OVERFLOW_SATURATE, NAN8_SCALE_EXACT, 0, number(2), number(4), number(0.25)};
    EXPECT_EQ(nan8_quantize(on, tensor(x, NAN8_FLOAT32), block, tensor(q, NAN8_FLOAT8_E4M3FN),
                            tensor(scale, NAN8_FLOAT32), at_the_edge(options)),
              NAN8_OK);
    EXPECT_THAT(scale, ElementsAre(2, 0.25));
    EXPECT_EQ(nan8_dequantize(on, tensor(q, NAN8_FLOAT8_E4M3FN), tensor(scale, NAN8_FLOAT32), block,
                              tensor(x, NAN8_FLOAT32)),
              NAN8_OK);
    EXPECT_THAT(x, ElementsAre(1, 4, 0, 0));
  });
}

TEST_F(ReleasedAbi, Reductions) {
  both_ways([&](const nan8_context* on) {
    std::array<float, 4> x{1, 2, NAN, 0};
    std::array<int32_t, 4> offsets{0, 2, 2, 4};
    std::array<float, 3> values{};
    std::array<int64_t, 3> indices{};
    EXPECT_EQ(nan8_segment_argmax(
                  on, tensor(x, NAN8_FLOAT32), tensor(offsets, NAN8_INT32),
                  tensor(values, NAN8_FLOAT32), tensor(indices, NAN8_INT64),
                  at_the_edge(nan8_segment_options{0, NAN8_NAN_IGNORE, number(9), nullptr, 1})),
              NAN8_OK);
    EXPECT_THAT(values, ElementsAre(2, 9, 0));
    EXPECT_THAT(indices, ElementsAre(1, -1, 3));
    EXPECT_EQ(nan8_amax(on, tensor(x, NAN8_FLOAT32), 1, tensor(values, NAN8_FLOAT32), nullptr),
              NAN8_BAD_VALUE);
    EXPECT_STREQ(nan8_last_error(), "nan8_amax: axis is 1, but x has shape [4]");
  });
}

}  // namespace

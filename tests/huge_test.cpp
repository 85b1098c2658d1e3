/// The slow tier: sizes past 32 bits, and every float32.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "tests/support/checks.hpp"

namespace nan8::testing {
namespace {

class Huge : public Checks {
 protected:
  void SetUp() override {
    Checks::SetUp();
    if (!IsSkipped() && !HasFailure() && is_slow())
      GTEST_SKIP() << "too large without real hardware";
  }

  template <class T>
  Memory zeros(int64_t count) const {
    Memory memory = backend().allocate(count * sizeof(T));
    backend().fill(memory.get(), 0, count * sizeof(T));
    return memory;
  }

  template <class T>
  void poke(const Memory& memory, int64_t index, T value) const {
    backend().copy(memory.get() + index * sizeof(T), &value, sizeof(T));
  }

  template <class T>
  std::vector<T> peek(const Memory& memory, int64_t index, int64_t count) const {
    std::vector<T> values(count);
    backend().copy(values.data(), memory.get() + index * sizeof(T), count * sizeof(T));
    return values;
  }
};

NAN8_SUITE(Slow, Huge);

TEST_P(Slow, IndicesPast32Bits) {
  const int64_t count = (int64_t{1} << 32) + 2;
  const Memory memory = zeros<uint8_t>(count);
  const Input x{memory.get(), DType::float8_e4m3fn, {count}};
  const Array index = expecting(DType::int64, {4294967297});
  poke<uint8_t>(memory, count - 1, 0x38);
  backend().run([&](const Context& on) { argmax(on, x, 0, index.out()); },
                workspace_size(backend().context(), x));
  EXPECT_TRUE(index.is_as_expected());

  const Array report = expecting(DType::int64, {1, 0, 4294967296});
  poke<uint8_t>(memory, count - 2, 0x7f);
  backend().run([&](const Context& on) {
    scan_nonfinite(on, x, report.out());
    cast(on, x, {memory.get(), DType::float8_e4m3fnuz, {count}});
  });
  EXPECT_TRUE(report.is_as_expected());
  EXPECT_EQ(peek<uint8_t>(memory, count - 3, 3), (std::vector<uint8_t>{0x00, 0x80, 0x40}));
}

TEST_P(Slow, RowsFarApart) {
  const int64_t stride = int64_t{1} << 30;
  const Memory memory = backend().allocate((2 * stride + 2) * sizeof(uint16_t));
  const std::array<uint16_t, 6> values{0x3f80, 0x4000, 0x4080,
                                       0x3f80, 0x3f80, 0x4100};  // 1 2, 4 1, 1 8
  for (int i = 0; i < 6; ++i) poke(memory, i / 2 * stride + i % 2, values[i]);
  const Input x{memory.get(), DType::bfloat16, {3, 2}, {stride, 1}};
  const Array by_row = expecting(DType::int64, {1, 0, 1});
  const Array by_column = expecting(DType::int64, {1, 2});
  const Array codes = Array::expecting(backend(), DType::float8_e4m3fn, {{3, 2}},
                                       {0x38, 0x40, 0x48, 0x38, 0x38, 0x50});
  backend().run(
      [&](const Context& on) {
        argmax(on, x, 1, by_row.out());
        argmax(on, x, 0, by_column.out());
        cast(on, x, codes.out());
      },
      workspace_size(backend().context(), x));
  EXPECT_TRUE(by_row.is_as_expected());
  EXPECT_TRUE(by_column.is_as_expected());
  EXPECT_TRUE(codes.is_as_expected());
}

TEST_P(Slow, MoreSegmentsThanAGridHasWorkgroups) {
  const int64_t count = (1 << 24) + 1;
  Random random(23);
  const Array offsets = offsets_for(std::vector<int64_t>(count, 1), 0, DType::int32);
  EXPECT_TRUE(reduces(array(DType::uint8, {{count}}, random), offsets,
                      {.index_type = DType::int32, .absolute = true}));
}

// Floats that share their upper half lie between the same two fp8 codes or midpoints, except the
// first, which may be one. So the oracle is asked about the first, the second and the last.
TEST_P(Slow, EveryFloat32) {
  if (backend().is_gpu() || GetParam() == std::string("threads")) GTEST_SKIP() << "swept elsewhere";
  std::vector<uint32_t> x(1 << 16);
  std::vector<uint8_t> out(x.size());
  for (uint32_t upper = 0; upper < 1 << 16; ++upper) {
    std::iota(x.begin(), x.end(), upper << 16);
    for (const DType to : fp8_types) {
      for (const Overflow overflow : overflows) {
        cast(backend().context(), {x.data(), DType::float32, {std::ssize(x)}},
             {out.data(), to, {std::ssize(x)}}, {overflow});
        const auto expected = [&](uint32_t code) {
          return oracle::cast(to, DType::float32, code, overflow);
        };
        const bool rest_are_equal = std::memcmp(&out[1], &out[2], out.size() - 2) == 0;
        ASSERT_TRUE(out[0] == expected(x[0]) && out[1] == expected(x[1]) &&
                    out.back() == expected(x.back()) && rest_are_equal)
            << oracle::name(to) << " under policy " << int(overflow) << " near " << std::hex
            << x[0];
      }
    }
  }
}

}  // namespace
}  // namespace nan8::testing

/// What happens when the library grows: an option struct gains a field, or a type has no kernel.
#include <gtest/gtest.h>

#include "host/api/checks/options.hpp"
#include "host/plan/dispatch.hpp"

namespace nan8 {
namespace {

struct Grown {
  uint32_t size;
  int32_t first;
  int32_t second;
  int32_t third;
};

}  // namespace

template <>
inline constexpr size_t first_size<Grown> = 8;

namespace {

TEST(Growth, AnOlderCallersStructIsReadNoFurtherThanItGoes) {
  for (const uint32_t size : {0, 8, 12, 16}) {
    const Grown given{size, 1, 2, 3};
    const Grown read = read_options("options", &given);
    EXPECT_EQ(read.first, 1) << size;
    EXPECT_EQ(read.second, size >= 12 ? 2 : 0) << size;
    EXPECT_EQ(read.third, size >= 16 ? 3 : 0) << size;
  }
  for (const uint32_t size : {4, 10}) {
    const Grown given{size, 1, 2, 3};
    EXPECT_THROW(read_options("options", &given), Refusal) << size;
  }
}

TEST(Growth, ATypeThatADispatchDoesNotListIsAnError) {
  size_t bytes = 0;
  const auto note = [&](auto value) { bytes += sizeof(value); };
  with_wide_float_type(DType::float16, note);
  with_width(8, note);
  EXPECT_THROW(with_wide_float_type(DType::int8, note), UnlistedType);
  EXPECT_THROW(with_width(3, note), UnlistedType);
  EXPECT_EQ(bytes, 10);
}

}  // namespace
}  // namespace nan8

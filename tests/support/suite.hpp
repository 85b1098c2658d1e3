/// The fixture that runs a test on every back end.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "tests/support/array.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/samples.hpp"

namespace nan8::testing {

using ::testing::AssertionResult;

class OnEveryBackend : public ::testing::TestWithParam<const char*> {
 protected:
  /// Skips if the back end is missing, or fails if it is a GPU and NAN8_REQUIRE_GPU is set.
  void SetUp() override;

  const Backend& backend() const { return *backend_; }
  void use(std::unique_ptr<Backend> backend) { backend_ = std::move(backend); }

  /// Whether the GPU is simulated or emulated, and so a thousand times slower.
  bool is_slow() const;

  /// Fewer rounds of a random test where rounds are dear.
  int rounds(int usual) const;

  /// The size of a random test's largest input.
  static int64_t few_thousand();

  Array array(DType type, const Codes& codes) const {
    return {backend(), type, {{std::ssize(codes)}}, codes};
  }

  Array array(DType type, const Layout& layout, Random& random) const {
    return {backend(), type, layout, random.codes(type, size_of(layout.shape))};
  }

  Array expecting(DType type, const Codes& codes) const {
    return Array::expecting(backend(), type, {{std::ssize(codes)}}, codes);
  }

 private:
  std::unique_ptr<Backend> backend_;
};

/// Whether NAN8_EMULATED is set, as it is for tests that run under a launcher.
bool is_emulated();

}  // namespace nan8::testing

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define NAN8_SUITE(Name, Fixture)                                                     \
  using Name = Fixture;                                                               \
  INSTANTIATE_TEST_SUITE_P(, Name, ::testing::ValuesIn(nan8::testing::backend_names), \
                           [](const auto& info) { return info.param; })
// NOLINTEND(bugprone-macro-parentheses)

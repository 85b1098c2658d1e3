/// The libFuzzer target. Its input makes the first choices of an arbitrary call.
#include <cstdlib>
#include <iostream>

#include "tests/fuzz/arbitrary_call.hpp"

namespace nan8::testing {

struct Fuzzer : ArbitraryCalls {
  void TestBody() override {}

  AssertionResult run(Random random) {
    use(make_backend(random.one_in(10) ? "gpu" : random.one_in(2) ? "portable" : "threads"));
    return behaves(random);
  }
};

}  // namespace nan8::testing

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static nan8::testing::Fuzzer fuzzer;
  const auto result = fuzzer.run(nan8::testing::Random(std::span(data, size)));
  if (result) return 0;
  std::cerr << result.message() << '\n';
  std::abort();
}
